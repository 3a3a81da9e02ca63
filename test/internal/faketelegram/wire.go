package faketelegram

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const maxUploadBytes = 50 << 20

type object = map[string]any

// request is a call's parameters as text, whichever of the three encodings carried them.
type request struct {
	ctx      context.Context
	method   string
	params   map[string]string
	document *Document
}

func parseRequest(r *http.Request, method string) (*request, error) {
	req := &request{ctx: r.Context(), method: method, params: map[string]string{}}
	r.Body = http.MaxBytesReader(nil, r.Body, maxUploadBytes)
	if strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		var fields map[string]json.RawMessage
		if err := json.NewDecoder(r.Body).Decode(&fields); err != nil {
			return nil, err
		}
		for name, raw := range fields {
			value := string(raw)
			_ = json.Unmarshal(raw, &value) // anything but a string stays JSON text
			req.params[name] = value
		}
		return req, nil
	}
	if err := r.ParseMultipartForm(maxUploadBytes); err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return nil, err
	}
	for name := range r.Form {
		req.params[name] = r.Form.Get(name)
	}
	if file, header, err := r.FormFile("document"); err == nil {
		defer file.Close()
		content, err := io.ReadAll(file)
		if err != nil {
			return nil, err
		}
		req.document = &Document{Name: header.Filename, Content: string(content)}
	}
	// net/http notices that a client has gone only once the body is drained.
	_, err := io.Copy(io.Discard, r.Body)
	return req, err
}

func (r *request) number(name string) int64 {
	n, _ := strconv.ParseInt(r.params[name], 10, 64)
	return n
}

func (r *request) flag(name string) bool { return r.params[name] == "true" }

type apiError struct {
	code        int
	description string
	parameters  object
}

var errUnauthorized = &apiError{code: http.StatusUnauthorized, description: "Unauthorized"}

func badRequest(format string, args ...any) *apiError {
	return &apiError{code: http.StatusBadRequest, description: "Bad Request: " + fmt.Sprintf(format, args...)}
}

func forbidden(description string) *apiError {
	return &apiError{code: http.StatusForbidden, description: "Forbidden: " + description}
}

func conflict(description string) *apiError {
	return &apiError{code: http.StatusConflict, description: "Conflict: " + description}
}

func floodWait(wait time.Duration) *apiError {
	seconds := int(math.Ceil(wait.Seconds()))
	return &apiError{
		code:        http.StatusTooManyRequests,
		description: fmt.Sprintf("Too Many Requests: retry after %d", seconds),
		parameters:  object{"retry_after": seconds},
	}
}

func respond(w http.ResponseWriter, result any, failure *apiError) {
	w.Header().Set("Content-Type", "application/json")
	body := object{"ok": true, "result": result}
	if failure != nil {
		body = object{"ok": false, "error_code": failure.code, "description": failure.description}
		if failure.parameters != nil {
			body["parameters"] = failure.parameters
		}
		if seconds, flooded := failure.parameters["retry_after"]; flooded {
			w.Header().Set("Retry-After", fmt.Sprint(seconds))
		}
		w.WriteHeader(failure.code)
	}
	_ = json.NewEncoder(w).Encode(body) // the bot may have gone, which is its business
}
