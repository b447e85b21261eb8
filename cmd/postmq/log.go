package main

import (
	"errors"
	"log/slog"
	"os"
	"strings"
)

type logFlags struct {
	LogLevel  slog.Level `default:"info" placeholder:"LEVEL" help:"debug, info (the default), warn or error."`
	LogFormat logFormat  `default:"text" placeholder:"FORMAT" help:"text (the default) or json."`
}

func (f logFlags) logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: f.LogLevel}
	if f.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}

type logFormat string

func (f *logFormat) UnmarshalText(text []byte) error {
	if *f = logFormat(strings.ToLower(strings.TrimSpace(string(text)))); *f != "text" && *f != "json" {
		return errors.New("must be text or json")
	}
	return nil
}
