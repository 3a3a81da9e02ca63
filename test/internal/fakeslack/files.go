package fakeslack

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
)

// File is an upload.
type File struct {
	Name, Content string

	length int
}

func (s *Server) startUpload(params map[string]string) (object, error) {
	length, _ := strconv.Atoi(params["length"])
	if length <= 0 || params["filename"] == "" {
		return nil, errors.New("invalid_arguments")
	}
	if params["snippet_type"] != "" && length > 1<<20 {
		return nil, errors.New("snippet_too_large")
	}
	id := s.newID("F")
	s.files[id] = &File{Name: params["filename"], length: length}
	return object{"file_id": id, "upload_url": s.origin + "/upload/" + id}, nil
}

func (s *Server) serveUpload(w http.ResponseWriter, r *http.Request) {
	body := r.Body
	if part, _, err := r.FormFile("file"); err == nil {
		body = part
	}
	content, _ := io.ReadAll(body)
	s.change(func() {
		file := s.files[r.PathValue("file")]
		if file == nil || file.length != len(content) {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		file.Content = string(content)
	})
}

// completeUpload shares the file at once, where Slack may take a moment. Like Slack, it does not say where.
func (s *Server) completeUpload(params map[string]string) (object, error) {
	var named []struct{ ID string }
	if json.Unmarshal([]byte(params["files"]), &named) != nil || len(named) != 1 {
		return nil, errors.New("invalid_arguments")
	}
	file := s.files[named[0].ID]
	if file == nil || file.Content == "" {
		return nil, errors.New("file_not_found")
	}
	chat, err := s.chat(params["channel_id"])
	if err != nil {
		return nil, err
	}
	delete(s.files, named[0].ID)
	chat.add(&Message{File: file, Thread: params["thread_ts"]})
	return object{"files": []object{{"id": named[0].ID}}}, nil
}
