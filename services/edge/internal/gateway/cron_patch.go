package gateway

import (
	"errors"
	"maps"

	"google.golang.org/protobuf/proto"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

// patchAttempts bounds how often a patch is applied again to a job that others keep changing.
const patchAttempts = 10

func updateJob(c *call, p *struct {
	jobParams
	Patch    wire.Object `json:"patch" rule:"required"`
	Expected wire.Text   `json:"expectedConfigRevision" rule:"max=128"`
}) (any, error) {
	for attempt := 1; ; attempt++ {
		job, err := c.job(p.jobParams)
		if err != nil {
			return nil, err
		}
		if p.Expected != "" && string(p.Expected) != job.GetRevision() {
			return nil, wire.Invalid("the job has changed since that revision; read it again, and repeat the change").
				With(wire.Object{"code": "CRON_JOB_CHANGED", "expectedConfigRevision": p.Expected, "actualConfigRevision": job.GetRevision()})
		}
		definition, err := patched(job.GetDefinition(), p.Patch)
		if err != nil {
			return nil, c.invalidParams(err)
		}
		response, err := c.jobs.UpdateJob(c.ctx, &approvaldv1.UpdateJobRequest{Id: job.GetId(), Definition: definition, ExpectedRevision: job.GetRevision()})
		if sdk.Reason(err) != approvaldv1.ErrorReason_ERROR_REASON_CONFLICT || attempt == patchAttempts {
			return cronJobOf(response.GetJob()), p.refusal(err)
		}
	}
}

// patched returns a definition with a patch applied.
func patched(current *approvaldv1.JobDefinition, patch wire.Object) (*approvaldv1.JobDefinition, error) {
	var fields wire.Object
	if err := recode(cronSpecOf(current), &fields); err != nil {
		return nil, err
	}
	if err := applyPatch(fields, patch); err != nil {
		return nil, err
	}
	text, err := wire.Encode(fields)
	if err != nil {
		return nil, err
	}
	spec := &cronSpec{}
	if err := wire.DecodeParams(text, spec); err != nil {
		return nil, err
	}
	next, err := spec.definition()
	if err != nil {
		return nil, err
	}
	// A job from the native API gains defaults on this round trip, which must not count as a change and end its grants.
	if unpatched, err := cronSpecOf(current).definition(); err == nil {
		unpatched.Enabled = next.Enabled
		if proto.Equal(unpatched, next) {
			same := proto.CloneOf(current)
			same.Enabled = next.Enabled
			return same, nil
		}
	}
	// What the protocol has no field for stays.
	if command := next.GetCommand(); command != nil {
		command.Node = current.GetCommand().GetNode()
	}
	own := next.Options.Fields[optionsKey]
	maps.Copy(next.Options.Fields, current.GetOptions().GetFields())
	next.Options.Fields[optionsKey] = own
	return next, nil
}

// applyPatch replaces the fields that a patch names, but merges into a delivery, an alert, and a payload of the same kind.
func applyPatch(fields, patch wire.Object) error {
	kindOf := func(value any) string {
		object, _ := value.(wire.Object)
		kind, _ := object["kind"].(string)
		return kind
	}
	if kind := kindOf(patch["schedule"]); kind != "" && (kind == "at") != (kindOf(fields["schedule"]) == "at") {
		delete(fields, "deleteAfterRun")
	}
	if kindOf(patch["payload"]) != kindOf(fields["payload"]) && patch["payload"] != nil {
		delete(fields, "payload")
	}
	if fields["delivery"] == nil && patch["delivery"] != nil {
		fields["delivery"] = wire.Object{"mode": "none"}
	}
	for name := range patch {
		if name == "state" || name == "declarationKey" || name == "owner" {
			return errors.New("a patch cannot change a job's state, declarationKey or owner")
		}
	}
	merge(fields, patch)
	return nil
}

// merge is a JSON merge patch, except that a schedule and an env are replaced whole.
func merge(into, patch wire.Object) {
	for name, value := range patch {
		object, isObject := value.(wire.Object)
		switch {
		case value == nil:
			delete(into, name)
		case isObject && name != "schedule" && name != "env":
			if _, has := into[name].(wire.Object); !has {
				into[name] = wire.Object{}
			}
			merge(into[name].(wire.Object), object)
		default:
			into[name] = value
		}
	}
}
