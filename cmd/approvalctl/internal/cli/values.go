package cli

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/approvald/approvald/internal/timespec"
	"github.com/approvald/approvald/internal/words"
)

// Duration is a flag for a positive duration, as timespec.Duration reads it.
type Duration time.Duration

// Set implements pflag.Value.
func (d *Duration) Set(text string) error {
	parsed, err := timespec.Duration(text)
	if err == nil {
		*d = Duration(parsed)
	}
	return err
}

func (d *Duration) String() string {
	if *d == 0 {
		return ""
	}
	return Brief(time.Duration(*d))
}

// Type implements pflag.Value.
func (*Duration) Type() string { return "duration" }

// AddTimeFlag adds a flag for a point in time, as timespec.Past reads it.
func AddTimeFlag(cmd *cobra.Command, target **timestamppb.Timestamp, name, usage string) {
	cmd.Flags().Var(pastTime{target}, name, usage)
}

type pastTime struct{ target **timestamppb.Timestamp }

func (p pastTime) Set(text string) error {
	parsed, err := timespec.Past(text, time.Now())
	if err == nil {
		*p.target = timestamppb.New(parsed)
	}
	return err
}

func (pastTime) String() string { return "" }
func (pastTime) Type() string   { return "time" }

// Brief writes a duration in its two largest units, rounded up to a second: 45s, 9m58s, 2h, 3d4h.
func Brief(d time.Duration) string {
	seconds := int64(math.Ceil(max(d, 0).Seconds()))
	sizes, units := []int64{86400, 3600, 60, 1}, "dhms"
	for i, size := range sizes[:3] {
		if seconds < size {
			continue
		}
		text := fmt.Sprintf("%d%c", seconds/size, units[i])
		if minor := seconds % size / sizes[i+1]; minor > 0 {
			text += fmt.Sprintf("%d%c", minor, units[i+1])
		}
		return text
	}
	return fmt.Sprintf("%ds", seconds)
}

// Time writes an instant in local time, or "-" if it is unset.
func Time(t *timestamppb.Timestamp) string {
	if t == nil {
		return "-"
	}
	return t.AsTime().Local().Format(time.DateTime)
}

// AddEnumFlag adds a flag that takes the word for one of choices, with completion.
func AddEnumFlag[E words.Enum](cmd *cobra.Command, target *E, name, usage string, choices ...E) {
	flag := &enumFlag[E]{target: target, choices: words.List(choices)}
	cmd.Flags().Var(flag, name, usage+": "+strings.Join(flag.choices, ", "))
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(flag.choices, cobra.ShellCompDirectiveNoFileComp))
}

type enumFlag[E words.Enum] struct {
	target  *E
	choices []string
}

func (f *enumFlag[E]) Set(text string) error {
	text = strings.ToLower(text)
	if !slices.Contains(f.choices, text) {
		return fmt.Errorf("want one of %s", strings.Join(f.choices, ", "))
	}
	*f.target = words.Parse[E](text)
	return nil
}

func (f *enumFlag[E]) String() string { return words.Of(*f.target) }

func (*enumFlag[E]) Type() string { return "name" }
