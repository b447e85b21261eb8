package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"
)

// A workload has every client send perCycle messages, perCall at a time, then lease and ack as many.
type workload struct{ perCycle, perCall int }

var cycleWorkloads = map[string]workload{"b1": {1, 1}, "b10": {10, 1}, "bulk": {100, 100}}

const (
	latencyWorkload = "latency"
	// patience is how long a confirmed message may stay away before it counts as lost.
	patience = 15 * time.Second
	// idleGap lets the receiver ack and block again before the next latency sample.
	idleGap = 5 * time.Millisecond
)

// withClients connects the numbered clients for as long as work takes.
func withClients(ctx context.Context, s system, numbers []int, work func([]client) error) (err error) {
	var clients []client
	defer func() {
		for _, c := range clients {
			err = errors.Join(err, c.Close())
		}
	}()
	for _, number := range numbers {
		c, err := s.Connect(ctx, number)
		if err != nil {
			return err
		}
		clients = append(clients, c)
	}
	return work(clients)
}

// together runs count jobs at once. The first failure stops the rest, and is returned.
func together(ctx context.Context, count int, job func(ctx context.Context, i int) error) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var jobs sync.WaitGroup
	for i := range count {
		jobs.Go(func() {
			if err := job(ctx, i); err != nil {
				fail(err)
			}
		})
	}
	jobs.Wait()
	return context.Cause(ctx)
}

// measure returns acked messages a second. The clock runs until the last ack is confirmed.
func (w workload) measure(ctx context.Context, s system, duration time.Duration) (perSecond float64, err error) {
	numbers := make([]int, clientCount)
	for i := range numbers {
		numbers[i] = i
	}
	ledgers := make([]ledger, clientCount)
	var elapsed time.Duration
	err = withClients(ctx, s, numbers, func(clients []client) error {
		start := time.Now()
		defer func() { elapsed = time.Since(start) }()
		return together(ctx, clientCount, func(ctx context.Context, i int) error {
			return w.cycle(ctx, clients[i], &ledgers[i], start.Add(duration))
		})
	})
	if err != nil {
		return 0, err
	}
	total, err := balance(ledgers)
	return float64(total) / elapsed.Seconds(), err
}

func (w workload) cycle(ctx context.Context, c client, l *ledger, until time.Time) error {
	for ctx.Err() == nil && time.Now().Before(until) {
		for ids := range slices.Chunk(l.next(w.perCycle), w.perCall) {
			if err := c.Send(ids); err != nil {
				return err
			}
		}
		if err := receive(ctx, c, l, w.perCycle); err != nil {
			return err
		}
	}
	return c.Flush()
}

// receive takes exactly count messages, so that the inbox's other client finds its share.
func receive(ctx context.Context, c client, l *ledger, count int) error {
	goal, start := len(l.received)+count, time.Now()
	for len(l.received) < goal && ctx.Err() == nil {
		if time.Since(start) > patience {
			return fmt.Errorf("%d confirmed messages did not arrive within %s", goal-len(l.received), patience)
		}
		if err := c.Receive(goal-len(l.received), l.take); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// measureLatency returns, in milliseconds, the times from just before a send to
// its receipt by a receiver that was already blocked.
func measureLatency(ctx context.Context, s system, duration time.Duration) (samples []float64, err error) {
	const sender, receiver = 0, inboxCount // They share an inbox.
	ledgers := make([]ledger, clientCount)
	err = withClients(ctx, s, []int{sender, receiver}, func(clients []client) error {
		for until := time.Now().Add(duration); time.Now().Before(until); {
			var sentAt, receivedAt time.Time
			err := together(ctx, len(clients), func(ctx context.Context, i int) error {
				if i == 0 {
					time.Sleep(idleGap)
					sentAt = time.Now()
					return clients[i].Send(ledgers[sender].next(1))
				}
				defer func() { receivedAt = time.Now() }()
				return receive(ctx, clients[i], &ledgers[receiver], 1)
			})
			if err != nil {
				return err
			}
			samples = append(samples, float64(receivedAt.Sub(sentAt))/float64(time.Millisecond))
		}
		return clients[1].Flush()
	})
	if err == nil {
		_, err = balance(ledgers)
	}
	return samples, err
}

// percentile is the nearest-rank one, so it is always a value that was measured.
func percentile(values []float64, percent float64) float64 {
	rank := int(math.Ceil(percent / 100 * float64(len(values))))
	return slices.Sorted(slices.Values(values))[rank-1]
}
