package webhooks

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"syscall"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/approvald/approvald/internal/version"
)

const (
	attemptTimeout = 15 * time.Second
	// A reply is read only so that its connection can be used again.
	maxReplyBytes = 64 << 10
)

// refusal is a reply other than 2xx.
type refusal struct {
	status     int
	retryAfter time.Duration
}

func (r *refusal) Error() string {
	if r.status/100 == 3 {
		return fmt.Sprintf("the receiver answered %d, and redirects are not followed", r.status)
	}
	return fmt.Sprintf("the receiver answered %d", r.status)
}

// post makes one attempt. Its error holds nothing of the URL or the reply.
func (s *Service) post(ctx context.Context, to *Receiver, id string, body []byte) error {
	now := time.Now()
	signature, err := to.signer.Sign(id, now, body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.URL, bytes.NewReader(body))
	if err != nil {
		return errors.New("the url is not valid")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "approvald/"+version.String())
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	response, err := s.client.Do(request)
	if err != nil {
		return errors.New(withoutAddress(err))
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxReplyBytes)
	if response.StatusCode/100 == 2 {
		return nil
	}
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31)
	return &refusal{status: response.StatusCode, retryAfter: time.Duration(seconds) * time.Second}
}

// withoutAddress rewords net/http's errors, which quote the URL. Some services keep their secret in the host name.
func withoutAddress(err error) string {
	_, unknownHost := errors.AsType[*net.DNSError](err)
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	errno, fromSystem := errors.AsType[syscall.Errno](err)
	switch {
	case unknownHost:
		return "the receiver's host name cannot be resolved"
	case badCertificate:
		return "the receiver's certificate is untrusted, expired or for another name"
	case os.IsTimeout(err):
		return "the receiver did not answer in time"
	case fromSystem:
		return "the receiver cannot be reached: " + errno.Error()
	case errors.Is(err, http.ErrSchemeMismatch):
		return "the receiver does not speak https"
	}
	return "the connection ended without a valid reply"
}
