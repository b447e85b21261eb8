package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out, progress io.Writer) error {
	o, err := parseOptions(args)
	if err != nil {
		return err
	}
	if o.postmq == "" {
		fmt.Fprintln(progress, "building postmq")
		dir, err := os.MkdirTemp("", "postmq-bench-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		if o.postmq, err = buildPostMQ(ctx, dir); err != nil {
			return err
		}
	}

	// Systems take turns within a round, so that a slow minute of the machine falls on all alike.
	measured := rounds{}
	for round := 1; round <= o.rounds; round++ {
		for _, name := range o.systems {
			fmt.Fprintf(progress, "round %d of %d: %s\n", round, o.rounds, name)
			if err := measured.takeTurn(ctx, name, o, progress); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	if o.json {
		return measured.writeJSON(out, o)
	}
	return measured.writeTable(out, o)
}

// takeTurn starts a system afresh, runs each workload on it once, and stops it.
func (r rounds) takeTurn(ctx context.Context, name string, o options, progress io.Writer) (err error) {
	s, err := knownSystems(o.postmq)[name](ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()

	// Caches, connections and prepared statements are warm before any clock starts.
	if _, err := cycleWorkloads["b1"].measure(ctx, s, o.duration/10); err != nil {
		return fmt.Errorf("warm up: %w", err)
	}
	for _, workload := range o.workloads {
		figure, err := r.measure(ctx, s, name, workload, o)
		if err != nil {
			return fmt.Errorf("%s: %w", workload, err)
		}
		fmt.Fprintf(progress, "  %-8s %s\n", workload, figure)
	}
	return nil
}

// measure records one workload's figures, and returns them in words.
func (r rounds) measure(ctx context.Context, s system, name, workload string, o options) (string, error) {
	if workload != latencyWorkload {
		perSecond, err := cycleWorkloads[workload].measure(ctx, s, o.duration)
		r.add(name, workload, perSecond)
		return fmt.Sprintf("%.0f a second", perSecond), err
	}
	samples, err := measureLatency(ctx, s, o.duration)
	if err != nil {
		return "", err
	}
	p50, p99 := percentile(samples, 50), percentile(samples, 99)
	r.add(name, "p50", p50)
	r.add(name, "p99", p99)
	return fmt.Sprintf("p50 %.2f ms, p99 %.2f ms, of %d", p50, p99, len(samples)), nil
}
