// Package rest serves approvald's API as JSON over HTTP. It passes on the caller's bearer token and
// nothing else, reads no cookie and answers no CORS request, so another site cannot make a browser act.
package rest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/encoding/protojson"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	routes "github.com/approvald/approvald/services/edge/internal/rest/gen/approvald/v1"
	"github.com/approvald/approvald/services/edge/internal/unsent"
)

const (
	// maxBodyBytes has room for the largest attachments in base64.
	maxBodyBytes = 16 << 20
	// A body that may be larger than this is read only for a token that approvald knows.
	strangerBodyBytes = 64 << 10
	bodyTimeout       = 30 * time.Second
	documentPath      = "/v1/openapi.json"
	document3Path     = "/v1/openapi3.json"
)

var services = []func(context.Context, *runtime.ServeMux, *grpc.ClientConn) error{
	routes.RegisterAdminServiceHandler,
	routes.RegisterApprovalServiceHandler,
	routes.RegisterAuditServiceHandler,
	routes.RegisterChannelServiceHandler,
	routes.RegisterDeviceServiceHandler,
	routes.RegisterGrantServiceHandler,
	routes.RegisterInboxServiceHandler,
	routes.RegisterJobServiceHandler,
	routes.RegisterNodeServiceHandler,
	routes.RegisterPasskeyServiceHandler,
	routes.RegisterRuleServiceHandler,
	routes.RegisterSessionServiceHandler,
	routes.RegisterSkillServiceHandler,
}

// Handler serves the paths under basePath + "/v1/". conn must add no credentials of its own.
func Handler(conn *grpc.ClientConn, basePath string, budget *unsent.Budget) (http.Handler, error) {
	noHeader := func(string) (string, bool) { return "", false }
	mux := runtime.NewServeMux(
		// `"applied": false` must be there to be seen.
		runtime.WithMarshalerOption(runtime.MIMEWildcard, marshaler{&runtime.JSONPb{MarshalOptions: protojson.MarshalOptions{EmitDefaultValues: true}}}),
		runtime.WithIncomingHeaderMatcher(noHeader),
		runtime.WithOutgoingHeaderMatcher(noHeader),
		runtime.WithOutgoingTrailerMatcher(noHeader),
		runtime.WithDisablePathLengthFallback(),
		runtime.WithUnescapingMode(runtime.UnescapingModeAllCharacters),
		runtime.SetQueryParameterParser(strictQuery{}),
		runtime.WithErrorHandler(handleError),
		runtime.WithStreamErrorHandler(explain),
		runtime.WithRoutingErrorHandler(handleRoutingError),
	)
	for _, register := range services {
		if err := register(context.Background(), mux, conn); err != nil {
			return nil, err
		}
	}
	document, err := openAPI(basePath)
	if err != nil {
		return nil, err
	}
	document3 := sync.OnceValues(func() ([]byte, error) { return openAPI3(basePath) })
	return http.StripPrefix(basePath, boundWrites(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		switch {
		case r.URL.Path == documentPath:
			http.ServeContent(w, r, documentPath, time.Time{}, bytes.NewReader(document))
		case r.URL.Path == document3Path:
			content, err := document3()
			if err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
				return
			}
			http.ServeContent(w, r, document3Path, time.Time{}, bytes.NewReader(content))
		case admit(w, r, conn):
			mux.ServeHTTP(w, r)
		}
	}), budget)), nil
}

// admit refuses a request without a token or with a bad body, and otherwise leaves it with a clean one.
func admit(w http.ResponseWriter, r *http.Request, conn *grpc.ClientConn) bool {
	if r.ContentLength != 0 {
		// Until the body has been read, a refusal must not wait for it.
		w.Header().Set("Connection", "close")
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyTimeout))
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	token = strings.TrimSpace(token)
	if !strings.EqualFold(scheme, "Bearer") || token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		writeStatus(w, http.StatusUnauthorized, newStatus(codes.Unauthenticated, approvaldv1.ErrorReason_ERROR_REASON_UNAUTHENTICATED,
			"the request has no bearer token", "Send the header `Authorization: Bearer <token>`."))
		return false
	}
	if r.ContentLength < 0 || r.ContentLength > strangerBodyBytes {
		if _, err := approvaldv1.NewDeviceServiceClient(conn).WhoAmI(sdk.WithToken(r.Context(), token), &approvaldv1.WhoAmIRequest{}); err != nil {
			handleError(r.Context(), nil, nil, w, r, err)
			return false
		}
	}
	body, err := readBody(w, r)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		writeStatus(w, http.StatusRequestEntityTooLarge, newStatus(codes.InvalidArgument, approvaldv1.ErrorReason_ERROR_REASON_TOO_LARGE,
			fmt.Sprintf("the body is over the limit of %d bytes", maxBodyBytes), "Shorten it, or split the work into several requests."))
		return false
	}
	if err != nil {
		writeStatus(w, http.StatusBadRequest, invalid("the body is not one JSON value: "+err.Error()))
		return false
	}
	// curl -d calls its data a form. With no other header left, the body is JSON whatever it was called.
	r.Header = http.Header{"Authorization": {"Bearer " + token}}
	r.Body = io.NopCloser(bytes.NewReader(body))
	return true
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength == 0 {
		return nil, nil
	}
	if r.ContentLength > maxBodyBytes {
		return nil, &http.MaxBytesError{Limit: maxBodyBytes}
	}
	body, err := io.ReadAll(transform.NewReader(http.MaxBytesReader(w, r.Body, maxBodyBytes), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	w.Header().Del("Connection")
	_ = http.NewResponseController(w).SetReadDeadline(time.Time{})
	if len(body) == 0 {
		return nil, nil
	}
	// Formatting fails for broken JSON, a repeated name and anything after the value. It works on a copy,
	// so that later errors name the caller's own lines.
	_, err = jsontext.AppendFormat(nil, body)
	return body, err
}
