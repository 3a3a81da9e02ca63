package hook

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sys/unix"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/gate"
	"github.com/approvald/approvald/cmd/approvalctl/internal/pass"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

const (
	// claudeIdle is Claude Code's notification that nobody has touched it for a minute after a turn.
	claudeIdle = "idle_prompt"
	// claudePrompting is its notification that a prompt has been left open for some seconds.
	claudePrompting = "permission_prompt"
	// noticePatience is the longest that a notice holds the agent up.
	noticePatience = 3 * time.Second
	maxQuoted      = 1000
	labelLength    = 6
)

// turn is an agent's work from one prompt of its user to the next.
type turn struct {
	input
	dialect *dialect
	options Options
	// path is the file that holds state between the runs of the hook.
	path  string
	state struct {
		Began time.Time `json:"began"`
		Task  string    `json:"task,omitzero"`
		// Away says that a request was answered from somewhere else, and Told that the turn's end has had its notice.
		Away bool `json:"away,omitzero"`
		Told bool `json:"told,omitzero"`
	}
}

func (d *dialect) turn(in input, o Options) *turn {
	in.SessionID = cmp.Or(in.SessionID, in.ConversationID)
	if in.Cwd == "" && len(in.Roots) > 0 {
		in.Cwd = in.Roots[0]
	}
	t := &turn{input: in, dialect: d, options: o, path: cachePath("turn", d.name, in.SessionID)}
	readJSON(t.path, &t.state)
	return t
}

func (t *turn) save() {
	if text, err := json.Marshal(t.state); err == nil {
		writeCache(t.path, text)
	}
}

func (t *turn) markAway() {
	if readJSON(t.path, &t.state) {
		t.state.Away = true
		t.save()
	}
}

// markOpenRequest holds a shared lock, which even a killed hook gives back.
func (t *turn) markOpenRequest() (release func()) {
	writeCache(t.path+".lock", nil)
	file, err := os.Open(t.path + ".lock")
	if err != nil {
		return func() {}
	}
	_ = unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB) // Without it there is one needless notice.
	return func() { file.Close() }
}

func (t *turn) hasOpenRequest() bool {
	file, err := os.Open(t.path + ".lock")
	if err != nil {
		return false
	}
	defer file.Close()
	return unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil
}

// context says where a request comes from.
func (t *turn) context() *approvaldv1.RequesterContext {
	about := &approvaldv1.RequesterContext{}
	if t.Cwd != "" {
		root := pass.Project(t.Cwd, append([]string{os.Getenv(t.dialect.rootSetting)}, t.Roots...)...).Root()
		// The branch is that of the worktree in which the agent stands.
		about.Project, about.Branch = gate.Context(root).GetProject(), gate.Context(t.Cwd).GetBranch()
	}
	// The start of an id can be a time, which sessions share.
	id := []rune(t.SessionID)
	about.Program, about.SessionLabel = t.dialect.title, string(id[max(len(id)-labelLength, 0):])
	if t.AgentID != "" {
		about.SessionLabel += " (sub-agent)"
	}
	if t.options.sendTask {
		about.Task = cmp.Or(t.state.Task, "(The hook could not read the task.)")
	}
	return about
}

func turnBegins(_ context.Context, t *turn) {
	t.state.Began, t.state.Task, t.state.Away, t.state.Told = time.Now(), "", false, false
	if t.options.sendTask {
		t.state.Task = gate.Excerpt(t.Prompt, maxQuoted)
	}
	t.save()
}

// unwatched guesses that the user has left: the turn is long, or they have answered from elsewhere.
func (t *turn) unwatched() bool {
	return t.state.Away || !t.state.Began.IsZero() && time.Since(t.state.Began) >= time.Duration(t.options.notifyAfter)
}

func turnEnds(ctx context.Context, t *turn) {
	if !t.unwatched() || t.Status == "aborted" {
		return
	}
	text := t.dialect.title + " has stopped after " + cli.Brief(time.Since(t.state.Began).Round(time.Second)) + ", and waits for your next prompt."
	if last := cmp.Or(t.LastMessage, t.Response); t.options.sendTask && last != "" {
		text += "\n\n" + gate.Excerpt(last, maxQuoted)
	}
	t.state.Told = t.notify(ctx, text)
	t.save()
}

func turnWaits(ctx context.Context, t *turn) {
	switch {
	case t.Notification == claudeIdle && !t.state.Told:
		t.state.Told = t.notify(ctx, t.dialect.title+" waits for your next prompt.")
		t.save()
	case t.Notification == claudePrompting && t.hasOpenRequest():
		// Its card is notice enough.
	case t.Notification == claudePrompting, t.Notification != claudeIdle && t.unwatched():
		t.notify(ctx, t.dialect.title+" waits for an answer that can be given only at its terminal.")
	}
}

// notify reports whether approvald took the notice.
func (t *turn) notify(ctx context.Context, text string) bool {
	if t.options.noNotify {
		return false
	}
	client, err := sdk.Connect()
	if err != nil {
		return false
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, noticePatience)
	defer cancel()
	session, _ := t.dialect.sessions(t.input)
	_, err = client.Notify(ctx, &approvaldv1.NotifyRequest{Text: text, SessionKey: session, Context: t.context(), Cwd: t.Cwd})
	return err == nil
}
