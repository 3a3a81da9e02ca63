package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/approvald/approvald/internal/words"
)

const day = 24 * time.Hour

// Duration is a flag for a positive duration, which may also count days: 90s, 1h30m, 7d.
type Duration time.Duration

// Set implements pflag.Value.
func (d *Duration) Set(text string) error {
	var total time.Duration
	rest := text
	if days, after, found := strings.Cut(text, "d"); found {
		if n, err := strconv.ParseUint(days, 10, 16); err == nil {
			total, rest = time.Duration(n)*day, "0s"+after
		}
	}
	parsed, err := time.ParseDuration(rest)
	if err != nil || total+parsed <= 0 {
		return errors.New("want a duration such as 90s, 10m, 2h or 7d")
	}
	*d = Duration(total + parsed)
	return nil
}

func (d *Duration) String() string {
	if *d == 0 {
		return ""
	}
	return Brief(time.Duration(*d))
}

// Type implements pflag.Value.
func (*Duration) Type() string { return "duration" }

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
	if text = strings.ToLower(text); !slices.Contains(f.choices, text) {
		return fmt.Errorf("want one of %s", strings.Join(f.choices, ", "))
	}
	*f.target = words.Parse[E](text)
	return nil
}

func (f *enumFlag[E]) String() string { return words.Of(*f.target) }

func (*enumFlag[E]) Type() string { return "name" }
