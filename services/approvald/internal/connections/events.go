package connections

import pb "github.com/approvald/approvald/proto/approvald/v1"

// SendJobEvent is SendDeviceEvent for a change to a job.
func (c *Conn) SendJobEvent(event *pb.JobEvent) {
	c.mailbox.Put(&pb.ConnectResponse{Message: &pb.ConnectResponse_JobEvent{JobEvent: event}})
}

// SendSkillsChanged is SendDeviceEvent for a change to the nodes' skills.
func (c *Conn) SendSkillsChanged() {
	c.mailbox.Put(&pb.ConnectResponse{Message: &pb.ConnectResponse_SkillsChanged{SkillsChanged: &pb.SkillsChanged{}}})
}
