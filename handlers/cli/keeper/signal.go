package keeper

import (
	"os"
	"os/signal"
)

// Notify relays the signals that a caller passes on. One that is ignored, as
// under nohup, is left alone, so that the command ignores it too.
func Notify(to chan<- os.Signal) {
	for _, s := range passed {
		if !signal.Ignored(s) {
			signal.Notify(to, s)
		}
	}
}
