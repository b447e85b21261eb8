package main

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

type options struct {
	postmq             string
	systems, workloads []string
	rounds             int
	duration           time.Duration
	json               bool
}

func parseOptions(args []string) (options, error) {
	o := options{
		systems:   slices.Sorted(maps.Keys(knownSystems(""))),
		workloads: append(slices.Sorted(maps.Keys(cycleWorkloads)), latencyWorkload),
	}
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.StringVar(&o.postmq, "postmq", "", "the `path` of a postmq program (default: build the parent directory's)")
	subsetFlag(flags, "systems", &o.systems)
	subsetFlag(flags, "workloads", &o.workloads)
	flags.IntVar(&o.rounds, "rounds", 3, "how many times to measure each figure")
	flags.DurationVar(&o.duration, "duration", 5*time.Second, "how long each measurement lasts")
	flags.BoolVar(&o.json, "json", false, "print JSON in place of a table")
	err := flags.Parse(args)
	switch {
	case flags.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q; lists take commas, as in --workloads b1,b10", flags.Arg(0))
	case o.rounds < 1:
		err = errors.New("--rounds must be at least 1")
	case o.duration < 100*time.Millisecond:
		err = errors.New("--duration must be at least 100ms")
	}
	return o, err
}

// subsetFlag declares a flag that narrows a list of names.
func subsetFlag(flags *flag.FlagSet, name string, list *[]string) {
	known := *list
	flags.Func(name, "a comma-separated `list` (default "+strings.Join(known, ",")+")", func(value string) error {
		*list = nil
		for item := range strings.SplitSeq(value, ",") {
			item = strings.ToLower(strings.TrimSpace(item))
			if !slices.Contains(known, item) {
				return fmt.Errorf("%q is not one of %s", item, strings.Join(known, ", "))
			}
			if !slices.Contains(*list, item) {
				*list = append(*list, item)
			}
		}
		return nil
	})
}
