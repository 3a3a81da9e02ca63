package surface

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	spb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

var routes = map[string]struct {
	verb, path string
	// field is the part of the request that stands for the path's star.
	field protoreflect.Name
}{
	pb.ApprovalService_RequestApproval_FullMethodName: {http.MethodPost, "/v1/approvals", ""},
	pb.ApprovalService_GetApproval_FullMethodName:     {http.MethodGet, "/v1/approvals/*", "id"},
	pb.ApprovalService_WaitApproval_FullMethodName:    {http.MethodGet, "/v1/approvals/*/wait", "id"},
	pb.ApprovalService_ResolveApproval_FullMethodName: {http.MethodPost, "/v1/approvals/*/resolve", "id"},
	pb.ApprovalService_ConsumeApproval_FullMethodName: {http.MethodPost, "/v1/approvals/*/consume", "id"},
	pb.ApprovalService_CancelApproval_FullMethodName:  {http.MethodPost, "/v1/approvals/*/cancel", "id"},
	pb.NodeService_RunApproved_FullMethodName:         {http.MethodPost, "/v1/nodes/*/run", "node_id"},
}

// REST calls the edge whose HOST:PORT addr returns at the time.
func REST(addr func() (string, error), token string) Surface {
	return &rest{addr: addr, token: token, client: http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 32}}}
}

type rest struct {
	addr   func() (string, error)
	token  string
	client http.Client
}

func (*rest) Name() string { return NameREST }

func (r *rest) Close() { r.client.CloseIdleConnections() }

func (r *rest) Call(ctx context.Context, method string, request, response proto.Message) error {
	route, fields := routes[method], request.ProtoReflect()
	if field := fields.Descriptor().Fields().ByName(route.field); field != nil {
		route.path = strings.Replace(route.path, "*", fields.Get(field).String(), 1)
	}
	var content []byte
	if route.verb == http.MethodPost && method != pb.ApprovalService_CancelApproval_FullMethodName {
		content = []byte(protojson.Format(request))
	}
	body, err := r.send(ctx, route.verb, route.path, content)
	if err != nil {
		return err
	}
	defer body.Close()
	return decode(body, response)
}

func (r *rest) Follow(ctx context.Context, each func(*pb.SubscribeApprovalsResponse)) error {
	body, err := r.send(ctx, http.MethodGet, "/v1/events?passive=true", nil)
	if err != nil {
		return err
	}
	defer body.Close()
	for lines := json.NewDecoder(body); ; {
		var line struct{ Result, Error json.RawMessage }
		if err := lines.Decode(&line); err != nil {
			return err
		}
		if line.Error != nil {
			return decodeStatus(bytes.NewReader(line.Error))
		}
		message := &pb.SubscribeApprovalsResponse{}
		if err := protojson.Unmarshal(line.Result, message); err != nil {
			return err
		}
		each(message)
	}
}

func (r *rest) send(ctx context.Context, verb, path string, content []byte) (io.ReadCloser, error) {
	addr, err := r.addr()
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, verb, "http://"+addr+path, bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+r.token)
	response, err := r.client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		return nil, decodeStatus(response.Body)
	}
	return response.Body, nil
}

func decode(body io.Reader, message proto.Message) error {
	text, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	return protojson.Unmarshal(text, message)
}

func decodeStatus(body io.Reader) error {
	failure := &spb.Status{}
	if err := decode(body, failure); err != nil {
		return err
	}
	return status.ErrorProto(failure)
}
