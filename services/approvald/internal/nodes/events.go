package nodes

import (
	"context"

	"github.com/go-json-experiment/json"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
)

const maxCPUs = 4096

// ReportEvent takes a node's statistics and signs of life.
func (s *Service) ReportEvent(ctx context.Context, caller *access.Caller, req *pb.ReportEventRequest) (*pb.ReportEventResponse, error) {
	if _, err := readApproved(s.Ledger.Reader(ctx), caller.DeviceID); err != nil {
		return nil, err
	}
	switch req.Event {
	case "node.host.stats":
		stats := readStats(req.PayloadJson)
		if stats == nil {
			return &pb.ReportEventResponse{Reason: "invalid_payload"}, nil
		}
		stats.UpdateTime = s.Ledger.Now().Proto()
		if err := s.withOwnLink(caller, func(l *link) error {
			l.stats = stats
			return nil
		}); err != nil {
			return nil, err
		}
		s.publish(caller.DeviceID, &pb.NodeEvent{Event: &pb.NodeEvent_Stats{Stats: &pb.NodeStats{NodeId: caller.DeviceID, HostStats: stats}}})
		return &pb.ReportEventResponse{Handled: true, Reason: "updated"}, nil
	case "node.presence.alive":
		return &pb.ReportEventResponse{Handled: true, Reason: "persisted"}, s.touch(caller.DeviceID)
	case "exec.started", "exec.finished", "exec.denied":
		// They hold a command and its output, which are not kept.
		return &pb.ReportEventResponse{Handled: true, Reason: "acknowledged"}, nil
	}
	return &pb.ReportEventResponse{Reason: "unsupported_event"}, nil
}

// readStats returns nil for a report that cannot be true.
func readStats(payload string) *pb.HostStats {
	var report struct {
		CPUCount           int32     `json:"cpuCount"`
		MemoryTotalBytes   *int64    `json:"memoryTotalBytes"`
		MemoryFreeBytes    *int64    `json:"memoryFreeBytes"`
		LoadAverage        []float64 `json:"loadAverage"`
		DiskTotalBytes     *int64    `json:"diskTotalBytes"`
		DiskAvailableBytes *int64    `json:"diskAvailableBytes"`
	}
	partOf := func(part, whole *int64) bool { return part != nil && whole != nil && 0 <= *part && *part <= *whole }
	if json.Unmarshal([]byte(payload), &report) != nil || report.CPUCount < 1 || report.CPUCount > maxCPUs || len(report.LoadAverage) > 3 ||
		!partOf(report.MemoryFreeBytes, report.MemoryTotalBytes) ||
		report.DiskAvailableBytes != nil && !partOf(report.DiskAvailableBytes, report.DiskTotalBytes) {
		return nil
	}
	return &pb.HostStats{
		CpuCount: report.CPUCount, MemoryTotalBytes: *report.MemoryTotalBytes, MemoryFreeBytes: *report.MemoryFreeBytes,
		LoadAverage: report.LoadAverage, DiskTotalBytes: report.DiskTotalBytes, DiskAvailableBytes: report.DiskAvailableBytes,
	}
}
