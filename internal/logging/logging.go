// Package logging sets up the services' logs.
package logging

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// New returns a logger to standard error, as APPROVALD_LOG_LEVEL (default info) and
// APPROVALD_LOG_FORMAT (json, the default, or text) say. No line is ever sampled away.
func New(service string) (*zap.Logger, error) { return NewTo(os.Stderr, service) }

// NewBatched is like NewTo, but holds its lines until Sync, and then writes them at once.
func NewBatched(out io.Writer, service string) (*zap.Logger, error) {
	return NewTo(&batch{out: out}, service)
}

// batch is no bufio.Writer, which would cut lines in two and stay broken after one failed write.
type batch struct {
	out   io.Writer
	lines []byte
}

func (b *batch) Write(line []byte) (int, error) {
	b.lines = append(b.lines, line...)
	return len(line), nil
}

func (b *batch) Sync() (err error) {
	if len(b.lines) > 0 {
		_, err = b.out.Write(b.lines)
		b.lines = nil
	}
	return err
}

// NewTo is like New, but hands each line to out in one Write.
func NewTo(out io.Writer, service string) (*zap.Logger, error) {
	level, err := zapcore.ParseLevel(os.Getenv("APPROVALD_LOG_LEVEL"))
	if err != nil {
		return nil, fmt.Errorf("APPROVALD_LOG_LEVEL: %w; use debug, info, warn or error", err)
	}
	fields := zap.NewProductionEncoderConfig()
	fields.EncodeTime = zapcore.ISO8601TimeEncoder
	var encoder zapcore.Encoder
	switch format := cmp.Or(os.Getenv("APPROVALD_LOG_FORMAT"), "json"); format {
	case "json":
		encoder = zapcore.NewJSONEncoder(fields)
	case "text":
		fields.EncodeTime, fields.EncodeDuration, fields.ConsoleSeparator = zapcore.TimeEncoderOfLayout("15:04:05"), zapcore.StringDurationEncoder, " "
		encoder = zapcore.NewConsoleEncoder(fields)
	default:
		return nil, fmt.Errorf("APPROVALD_LOG_FORMAT is %q; use json or text", format)
	}
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(out)), level)).Named(service), nil
}
