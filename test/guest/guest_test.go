//go:build linux && guest

package guest_test

import (
	"flag"
	"fmt"
	"net"
	"net/rpc"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// hostPatience only ends a guest that hangs. The agent limits each step, in the guest's own time.
const hostPatience = 20 * time.Minute

// lessWork switches off what an emulated processor does slowly: translating code again at each new address, and clearing pages.
const lessWork = "mitigations=off apparmor=0 cryptomgr.notests norandmaps init_on_alloc=0 transparent_hugepage=never"

var (
	hold      = flag.Bool("hold", false, "leave the guest of a failed stage running until it is powered off, for its shell on shell.sock in the cache")
	realClock = flag.Bool("real-clock", false, "give the guest the host's clock, which is faster but needs a core to itself")
)

// Each stage has a disk of its own, laid over that of an earlier stage, so it can be run again alone.
func TestDeployments(t *testing.T) {
	cache := build(t)
	for _, stage := range []struct {
		name, after string
		run         func(*guest)
	}{
		{"install", "", install},
		{"faults", "install", faults},
		{"restore", "install", restore},
		{"upgrade", "", upgrade},
		{"tarball", "", tarball},
		{"image", "", image},
		{"compose", "image", compose},
		{"failover", "compose", failover},
	} {
		t.Run(stage.name, func(t *testing.T) {
			g := &guest{t: t, cache: cache, disk: stage.name + ".qcow2"}
			below := []string{"-b", "disk.img", "-F", "raw"}
			if stage.after != "" {
				below = []string{"-b", stage.after + ".qcow2", "-F", "qcow2"}
				require.FileExists(t, filepath.Join(cache, below[1]), "run the stage %s first", stage.after)
			}
			host(t, cache, "qemu-img", append([]string{"create", "-f", "qcow2", g.disk}, below...)...)
			g.boot()
			defer g.finish()
			stage.run(g)
		})
	}
}

// guest is one running machine. A step that fails does not end its stage, since another run takes minutes.
type guest struct {
	t           *testing.T
	cache, disk string
	agent       *rpc.Client
	exited      chan struct{}
	// dir is where scripts start, below the home of the user admin.
	dir string
}

func (g *guest) boot() {
	g.t.Helper()
	socket := filepath.Join(g.cache, "agent.sock")
	require.NoError(g.t, os.RemoveAll(socket))
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	require.NoError(g.t, err)
	defer listener.Close()

	qemu := exec.CommandContext(g.t.Context(), "qemu-system-x86_64",
		"-nodefaults", "-accel", "tcg", "-nic", "none", "-display", "none", "-no-reboot", "-m", "3G", "-smp", "1",
		"-kernel", "root/vmlinuz", "-initrd", "root/initrd.img",
		"-append", "root=/dev/vda rw console=ttyS0 quiet panic=-1 systemd.debug_shell=ttyS1 "+lessWork,
		"-drive", "if=virtio,cache=unsafe,file="+g.disk, "-drive", "if=virtio,format=raw,readonly=on,file=files.img",
		"-serial", "file:console.log", "-serial", "unix:shell.sock,server=on,wait=off",
		"-device", "virtio-serial", "-chardev", "socket,id=agent,path=agent.sock", "-device", "virtserialport,chardev=agent,name=agent")
	if !*realClock {
		// The guest's clock counts a nanosecond for each instruction, so the product's timeouts hold however slow the host is.
		qemu.Args = append(qemu.Args, "-icount", "shift=0")
	}
	qemu.Dir, qemu.Stderr, qemu.SysProcAttr = g.cache, os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	require.NoError(g.t, qemu.Start())
	exited := make(chan struct{})
	go func() {
		_ = qemu.Wait()
		close(exited)
	}()
	g.t.Cleanup(func() { <-exited })

	require.NoError(g.t, listener.SetDeadline(time.Now().Add(time.Minute)))
	conn, err := listener.Accept()
	require.NoError(g.t, err)
	g.agent, g.exited = rpc.NewClient(conn), exited
	g.run("systemctl is-system-running --wait || { systemctl --failed; false; }")
}

// shutDown takes `poweroff` or `reboot`. Either ends qemu.
func (g *guest) shutDown(verb string) {
	g.t.Helper()
	g.start("sudo systemctl " + verb)
	select {
	case <-g.exited:
	case <-time.After(hostPatience):
		g.t.Fatal("the guest does not shut down; see console.log in the cache")
	}
	_ = g.agent.Close()
}

func (g *guest) reboot() {
	g.t.Helper()
	g.shutDown("reboot")
	g.boot()
}

func (g *guest) finish() {
	if g.t.Failed() {
		g.t.Log(g.run(`sudo journalctl --no-pager -n 150 -u 'approval*'; [ ! -f compose.yaml ] || docker compose logs --tail 30`))
		if *hold {
			<-g.exited
			return
		}
	}
	g.shutDown("poweroff")
}

// pending is a call to the agent that is under way.
type pending struct {
	t      *testing.T
	call   *rpc.Call
	output string
}

func (g *guest) begin(method, arg string) *pending {
	p := &pending{t: g.t}
	p.call = g.agent.Go("Agent."+method, arg, &p.output, nil)
	return p
}

// wait returns the call's output, and wants it to succeed.
func (p *pending) wait() string {
	p.t.Helper()
	select {
	case <-p.call.Done:
	case <-time.After(hostPatience):
		p.t.Fatalf("no answer to %q; see console.log in the cache", p.call.Args)
	}
	if p.call.Error != nil {
		p.t.Errorf("%s %s: %v", p.call.ServiceMethod, p.call.Args, p.call.Error)
	}
	return p.output
}

// call calls a method of the agent.
func (g *guest) call(method, arg string) string {
	g.t.Helper()
	g.t.Logf("%s %s %s", time.Now().Format(time.TimeOnly), method, arg)
	return g.begin(method, arg).wait()
}

// start starts a script in the background.
func (g *guest) start(script string) *pending {
	g.t.Helper()
	g.t.Logf("%s $ %s", time.Now().Format(time.TimeOnly), script)
	return g.begin("Run", "cd ./"+g.dir+"\n"+script)
}

func (g *guest) run(script string) string {
	g.t.Helper()
	return g.start(script).wait()
}

// refuse runs a command that must fail.
func (g *guest) refuse(command string) string {
	g.t.Helper()
	return g.run("if " + command + "; then echo 'It should have failed.'; exit 1; fi")
}

// until repeats a command until it succeeds.
func (g *guest) until(command string) {
	g.t.Helper()
	g.run(fmt.Sprintf(`until said=$( (%s) 2>&1); do [ $SECONDS -lt 100 ] || { echo "$said"; exit 1; }; sleep 1; done`, command))
}

// follow runs commands that a page of the docs gives word for word.
func (g *guest) follow(page string, commands ...string) string {
	g.t.Helper()
	text, err := os.ReadFile(filepath.Join(repo, "docs", page))
	require.NoError(g.t, err)
	var output strings.Builder
	for _, command := range commands {
		// A table leaves out the sudo.
		if !strings.Contains(string(text), strings.TrimPrefix(command, "sudo ")) {
			g.t.Errorf("docs/%s no longer says: %s", page, command)
		}
		output.WriteString(g.run(command))
	}
	return output.String()
}

var inviteCode = regexp.MustCompile(`(?m)^[0-9A-Z-]{10,}$`)

// enrol sends the bot the code that `invite` printed.
func (g *guest) enrol(printed string) {
	g.t.Helper()
	assert.Contains(g.t, g.call("Say", inviteCode.FindString(printed)), "answer as ana", printed)
}

// request is an `approvalctl run` whose card has arrived in Telegram.
type request struct {
	*pending
	g    *guest
	word string
}

// ask takes the command line up to the flags of `run`. The word tells this request's card from the others.
func (g *guest) ask(run, word string) request {
	g.t.Helper()
	r := request{g.start(run + " -- expr length " + word), g, word}
	g.call("LiveCard", word)
	return r
}

// allow presses the button, and sees the command run.
func (r request) allow() {
	r.t.Helper()
	r.g.call("Allow", r.word)
	assert.Regexp(r.t, fmt.Sprintf(`(?m)^%d$`, len(r.word)), r.wait())
}
