package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
)

// A report holds the medians of the rounds.
type report struct {
	Results []result  `json:"results"`
	Latency []latency `json:"latency,omitempty"`
}

type result struct {
	System    string  `json:"system"`
	Workload  string  `json:"workload"`
	PerSecond float64 `json:"per_second"`
}

type latency struct {
	System string  `json:"system"`
	P50    float64 `json:"p50_ms"`
	P99    float64 `json:"p99_ms"`
}

// A series names one figure, which every round measures again.
type series struct{ system, figure string }

type rounds map[series][]float64

func (r rounds) add(system, figure string, value float64) {
	r[series{system, figure}] = append(r[series{system, figure}], value)
}

func (r rounds) median(system, figure string) float64 {
	values := slices.Sorted(slices.Values(r[series{system, figure}]))
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func (r rounds) writeJSON(to io.Writer, o options) error {
	out := report{Results: []result{}}
	for _, system := range o.systems {
		for _, workload := range o.workloads {
			if workload == latencyWorkload {
				out.Latency = append(out.Latency, latency{system, r.median(system, "p50"), r.median(system, "p99")})
			} else {
				out.Results = append(out.Results, result{system, workload, math.Round(r.median(system, workload))})
			}
		}
	}
	return json.NewEncoder(to).Encode(out)
}

// writeTable shows each later system's rates as a multiple of the first's too.
func (r rounds) writeTable(to io.Writer, o options) error {
	table := tabwriter.NewWriter(to, 0, 0, 3, ' ', 0)
	heading := strings.Replace(strings.Join(o.workloads, "\t"), latencyWorkload, "latency p50 / p99 ms", 1)
	fmt.Fprintf(table, "cycles a second\t%s\n", heading)
	for i, system := range o.systems {
		fmt.Fprint(table, system)
		for _, workload := range o.workloads {
			if workload == latencyWorkload {
				fmt.Fprintf(table, "\t%.2f / %.2f", r.median(system, "p50"), r.median(system, "p99"))
				continue
			}
			fmt.Fprintf(table, "\t%.0f", r.median(system, workload))
			if i > 0 {
				fmt.Fprintf(table, " (%.2fx)", r.median(system, workload)/r.median(o.systems[0], workload))
			}
		}
		fmt.Fprintln(table)
	}
	return table.Flush()
}
