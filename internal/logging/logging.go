// Package logging sets up the services' logs.
package logging

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/approvald/approvald/internal/settings"
)

// New returns a logger to standard error, as APPROVALD_LOG_LEVEL (default info) and APPROVALD_LOG_FORMAT (json, the
// default, or text) say. It writes through a Queue, so call Sync before exiting. No line is ever sampled away.
func New(service string) (*zap.Logger, error) { return NewTo(os.Stderr, service) }

// PrintError tells why a program is about to exit, unless nobody is reading.
func PrintError(program string, err error) {
	queue := NewQueue(os.Stderr, func(int) {})
	fmt.Fprintf(queue, "%s: %v\n", program, err)
	_ = queue.Sync()
}

// NewTo is like New, but writes to out, always in whole lines.
func NewTo(out io.Writer, service string) (*zap.Logger, error) {
	chosen := settings.ReadShared()
	level, err := zapcore.ParseLevel(chosen.LogLevel)
	if err != nil {
		return nil, fmt.Errorf("APPROVALD_LOG_LEVEL: %w; use debug, info, warn or error", err)
	}
	fields := zap.NewProductionEncoderConfig()
	fields.EncodeTime = zapcore.ISO8601TimeEncoder
	var encoder zapcore.Encoder
	switch format := cmp.Or(chosen.LogFormat, "json"); format {
	case "json":
		encoder = zapcore.NewJSONEncoder(fields)
	case "text":
		fields.EncodeTime, fields.EncodeDuration, fields.ConsoleSeparator = zapcore.TimeEncoderOfLayout("15:04:05"), zapcore.StringDurationEncoder, " "
		encoder = zapcore.NewConsoleEncoder(fields)
	default:
		return nil, fmt.Errorf("APPROVALD_LOG_FORMAT is %q; use json or text", format)
	}
	var log *zap.Logger
	queue := NewQueue(out, func(dropped int) { log.Error("log lines could not be written", zap.Int("dropped", dropped)) })
	log = zap.New(zapcore.NewCore(encoder, queue, level)).Named(service)
	return log, nil
}
