package access

import "strings"

// A job asks as an agent token would, under a token id that no real token can have. The id includes the version of
// the job's definition, so that no grant or allow outlasts a change to it.
const (
	jobTokenPrefix = "job:"
	// JobNamePrefix comes before a job's title wherever it is named as a requester.
	JobNamePrefix = "job "
)

// JobRequester is who asks for one version of a job.
func JobRequester(jobID, version string) Requester {
	return Requester{TokenID: jobTokenPrefix + jobID + ":" + version}
}

// JobCaller returns the caller for one run of a job. title must be sanitized.
func JobCaller(requester Requester, title, agentID string) *Caller {
	return &Caller{Role: Agent, Name: JobNamePrefix + title, Surface: "scheduler", TokenID: requester.TokenID, AgentID: agentID, Credential: NewCredential()}
}

// JobID returns the id of the job that is the requester, or "".
func (r Requester) JobID() string {
	rest, isJob := strings.CutPrefix(r.TokenID, jobTokenPrefix)
	if !isJob {
		return ""
	}
	id, _, _ := strings.Cut(rest, ":")
	return id
}
