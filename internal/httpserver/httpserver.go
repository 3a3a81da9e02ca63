// Package httpserver makes HTTP servers on which no client can hold a connection by doing nothing.
package httpserver

import (
	"net/http"
	"time"

	"go.uber.org/zap"
)

const (
	readTimeout  = 10 * time.Second
	writeTimeout = time.Minute
	idleTimeout  = 2 * time.Minute
)

// New returns a server with a deadline for each phase of a connection. A handler that takes a large body,
// or answers late or in a stream, moves its own with http.ResponseController.
func New(handler http.Handler, log *zap.Logger) *http.Server {
	// Scanners fail TLS handshakes all day, and that is all that net/http has to say.
	errorLog, _ := zap.NewStdLogAt(log, zap.DebugLevel)
	return &http.Server{
		Handler:        handler,
		ReadTimeout:    readTimeout,
		WriteTimeout:   writeTimeout,
		IdleTimeout:    idleTimeout,
		MaxHeaderBytes: 64 << 10,
		HTTP2:          &http.HTTP2Config{WriteByteTimeout: writeTimeout, SendPingTimeout: idleTimeout},
		ErrorLog:       errorLog,
	}
}
