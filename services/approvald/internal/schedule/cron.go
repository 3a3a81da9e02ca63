package schedule

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // a small container has no zones of its own

	cron "github.com/netresearch/go-cron"

	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

const maxExpressionBytes = 512

var parser = cron.MustNewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow |
	cron.Descriptor | cron.Extended | cron.DowOrDom).WithMaxSearchYears(horizonYears)

// zones holds each *time.Location by name, because loading one reads a file.
var zones sync.Map

type cronSchedule struct {
	fields cron.Schedule
	zone   *time.Location
}

func parseCron(c *pb.CronSchedule) (*cronSchedule, error) {
	const example = `Write minute, hour, day, month and weekday, as in "30 3 * * MON-FRI".`
	expression := strings.TrimSpace(c.GetExpression())
	if len(expression) > maxExpressionBytes {
		return nil, fault.Oversized("the cron expression", maxExpressionBytes, "bytes")
	}
	// The library would also take a zone or an interval here, which have fields of their own.
	if strings.Contains(expression, "=") || strings.HasPrefix(expression, "@every") {
		return nil, fault.New(fault.InvalidRequest, "a cron expression cannot hold a zone or an interval", example)
	}
	fields, err := parser.Parse(expression)
	if err != nil {
		return nil, fault.New(fault.InvalidRequest, fmt.Sprintf("the cron expression cannot be read: %.200s", sanitize.Line(err.Error())), example)
	}
	zone, err := Zone(strings.TrimSpace(c.GetTimeZone()))
	return &cronSchedule{fields, zone}, err
}

// Zone returns the time zone of an IANA name or, for none, this machine's.
func Zone(name string) (*time.Location, error) {
	if zone, known := zones.Load(name); known {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(cmp.Or(name, "Local"))
	if err != nil {
		return nil, fault.New(fault.InvalidRequest, fmt.Sprintf("the time zone %.64q is unknown", name), "Give an IANA name, such as Europe/Berlin or UTC.")
	}
	zones.Store(name, zone)
	return zone, nil
}

// next returns the zero time if there is no match within the horizon. The library would shift a time that daylight
// saving skips, and fire twice at a repeated one, so it is given only what a wall clock shows, written as UTC.
func (c *cronSchedule) next(after time.Time) time.Time {
	_, offset := after.In(c.zone).Zone()
	shown := after.UTC().Add(time.Duration(offset) * time.Second)
	for horizon := shown.AddDate(horizonYears, 0, 0); ; {
		shown = c.fields.Next(shown)
		if shown.IsZero() || shown.After(horizon) {
			return time.Time{}
		}
		if instant := c.firstShowing(shown); instant.After(after) {
			return instant
		}
	}
}

// firstShowing returns the first instant at which the zone's clocks show a time, or the zero time if they skip it.
func (c *cronSchedule) firstShowing(shown time.Time) time.Time {
	// The offset is that of the day before or of the day after. Where both fit, the first gives the earlier instant.
	for _, days := range []int{-1, 1} {
		_, offset := shown.AddDate(0, 0, days).In(c.zone).Zone()
		instant := shown.Add(-time.Duration(offset) * time.Second)
		if _, actual := instant.In(c.zone).Zone(); actual == offset {
			return instant
		}
	}
	return time.Time{}
}

// isTopOfHour recognizes the expressions that so many jobs share that they are spread out by default.
func isTopOfHour(expression string) bool {
	fields := strings.Fields(expression)
	if len(fields) == 6 && fields[0] == "0" {
		fields = fields[1:]
	}
	return len(fields) == 5 && fields[0] == "0" && strings.HasPrefix(fields[1], "*")
}
