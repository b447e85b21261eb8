//go:build unix

package postgres

import (
	"maps"
	"slices"
)

// socketDir is relative to the cluster, the server's working directory, so that no path is too long to bind.
const socketDir = ".."

// serverSettings go on the command line, so each release's values reach data directories that already exist.
var serverSettings = map[string]string{
	"listen_addresses":        "",
	"port":                    port,
	"unix_socket_directories": socketDir,
	"unix_socket_permissions": "0700",

	"fsync":              "on",
	"synchronous_commit": "on",
	"full_page_writes":   "on",

	"max_connections":    "200",
	"shared_buffers":     "256MB",
	"wal_buffers":        "16MB",
	"max_wal_size":       "4GB",
	"autovacuum_naptime": "10s",

	// An error's message, detail and statement can each quote a value, so none is logged. The client still gets
	// them. For the server's log, the level "log" ranks above "error".
	"log_min_messages":                  "log",
	"log_min_error_statement":           "panic",
	"log_error_verbosity":               "terse",
	"log_statement":                     "none",
	"log_min_duration_statement":        "-1",
	"log_parameter_max_length":          "0",
	"log_parameter_max_length_on_error": "0",
	"log_checkpoints":                   "off",
	"log_destination":                   "stderr",
	"logging_collector":                 "off",
}

// lz4Setting is accepted only by a PostgreSQL built with lz4.
const lz4Setting = "--default_toast_compression=lz4"

func serverArgs(overrides map[string]string) []string {
	settings := maps.Clone(serverSettings)
	maps.Copy(settings, overrides)
	var args []string
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		args = append(args, "--"+name+"="+settings[name])
	}
	return args
}
