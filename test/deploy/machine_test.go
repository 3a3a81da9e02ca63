//go:build linux && packaging

package deploy_test

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/teststack"
)

// machine is a scratch root directory with the .deb installed. Programs run inside it, as the package's own users,
// so every path in the units is used as it is written.
type machine struct {
	t    *testing.T
	root string
}

func install(t *testing.T) *machine {
	for _, program := range []string{"dpkg", "systemd-sysusers", "systemctl"} {
		need(t, program)
	}
	if os.Geteuid() != 0 {
		t.Skip("only root can enter a scratch root directory and run programs as several users")
	}
	m := &machine{t: t, root: shortDir(t)}
	require.NoError(t, os.Chmod(m.root, 0o755))
	write(t, m.path("/var/lib/dpkg/status"), "", 0o644)
	write(t, m.path("/etc/passwd"), "root:x:0:0::/root:\nbot:x:1500:1500::/home/bot:\n", 0o644)
	// What a program expects of any machine when it starts another, or needs a temporary file.
	write(t, m.path(os.DevNull), "", 0o666)
	require.NoError(t, os.Mkdir(m.path("/tmp"), 0o777))
	m.dpkg("--install", dist(t, "*.deb"))
	return m
}

func (m *machine) path(inside string) string { return filepath.Join(m.root, inside) }

// dpkg has no terminal, so it fails if it has a question.
func (m *machine) dpkg(args ...string) string {
	m.t.Helper()
	return must(m.t, exec.Command("dpkg", append([]string{"--root", m.root, "--log", m.path("dpkg.log"), "--force-script-chrootless", "--force-depends"}, args...)...))
}

func (m *machine) appendTo(inside string, lines ...string) {
	write(m.t, m.path(inside), read(m.t, m.path(inside))+strings.Join(lines, "\n")+"\n", 0o644)
}

func (m *machine) user(name string) *syscall.Credential {
	for line := range strings.Lines(read(m.t, m.path("/etc/passwd"))) {
		if fields := strings.Split(line, ":"); fields[0] == name {
			uid, _ := strconv.ParseUint(fields[2], 10, 32)
			gid, _ := strconv.ParseUint(fields[3], 10, 32)
			return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		}
	}
	m.t.Fatalf("the package made no user %q", name)
	return nil
}

func (m *machine) give(user, inside string, mode os.FileMode) {
	owner := m.user(user)
	require.NoError(m.t, os.Chown(m.path(inside), int(owner.Uid), int(owner.Gid)))
	require.NoError(m.t, os.Chmod(m.path(inside), mode))
}

func (m *machine) run(user string, env []string, argv ...string) *teststack.Process {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = "/", append([]string{"PATH=/usr/bin", "HOME=/home/" + user}, env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Chroot: m.root, Credential: m.user(user), Setpgid: true}
	return teststack.Launch(m.t, cmd)
}

// ctl runs approvalctl with no setting at all.
func (m *machine) ctl(user string, args ...string) *teststack.Process {
	return m.run(user, nil, append([]string{"/usr/bin/approvalctl"}, args...)...)
}

// service is a unit that has been started.
type service struct {
	*teststack.Process
	machine *machine
	unit    map[string][]string
	env     []string
	// notices counts what it has sent to NOTIFY_SOCKET.
	mu      sync.Mutex
	notices map[string]int
}

// launch does what systemd does for a unit, but for the sandbox.
func (m *machine) launch(name string) *service {
	s := &service{machine: m, unit: directives(m.t, m.path("/lib/systemd/system/"+name+".service"))}
	user, credentials := s.unit["User"][0], "/run/credentials/"+name+".service"
	mkdir := func(inside string, mode os.FileMode) {
		require.NoError(m.t, os.MkdirAll(m.path(inside), 0o755))
		m.give(user, inside, mode)
	}
	for directive, parent := range map[string]string{"StateDirectory": "/var/lib/", "RuntimeDirectory": "/run/"} {
		for _, dir := range s.unit[directive] {
			mode, err := strconv.ParseUint(s.unit[directive+"Mode"][0], 8, 32)
			require.NoError(m.t, err)
			mkdir(parent+dir, os.FileMode(mode))
		}
	}
	mkdir(credentials, 0o500)
	for _, credential := range s.unit["LoadCredential"] {
		id, source, _ := strings.Cut(credential, ":")
		write(m.t, m.path(credentials+"/"+id), read(m.t, m.path(source)), 0o400)
		m.give(user, credentials+"/"+id, 0o400)
	}
	for _, pair := range s.unit["Environment"] {
		s.env = append(s.env, strings.ReplaceAll(pair, "%d", credentials))
	}
	for _, file := range s.unit["EnvironmentFile"] {
		lines := strings.Split(read(m.t, m.path(file)), "\n")
		s.env = append(s.env, slices.DeleteFunc(lines, func(line string) bool { return line == "" || line[0] == '#' })...)
	}

	socket := "/run/" + name + ".notify"
	os.Remove(m.path(socket))
	listener, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: m.path(socket)})
	require.NoError(m.t, err)
	m.t.Cleanup(func() { listener.Close() })
	s.notices = map[string]int{}
	go s.listen(listener)
	m.give(user, socket, 0o600)
	s.Process = m.run(user, slices.Concat(s.env, []string{"NOTIFY_SOCKET=" + socket, "WATCHDOG_USEC=600000"}), strings.Fields(s.unit["ExecStart"][0])...)
	return s
}

func (m *machine) start(name string) *service {
	s := m.launch(name)
	s.awaitNotices("READY=1", 1)
	return s
}

func (s *service) listen(listener net.Conn) {
	for notice := make([]byte, 256); ; {
		n, err := listener.Read(notice)
		if err != nil {
			return
		}
		s.mu.Lock()
		s.notices[string(notice[:n])]++
		s.mu.Unlock()
	}
}

func (s *service) heard(notice string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.notices[notice]
}

func (s *service) awaitNotices(notice string, count int) {
	t := s.machine.t
	t.Helper()
	teststack.Await(t, s.String()+" to send "+notice, func() bool {
		require.False(t, s.Exited(), "%s has exited", s)
		return s.heard(notice) >= count
	})
}

// reload runs the unit's ExecReload commands, and returns the output of one that fails.
func (s *service) reload() (failure string) {
	for _, command := range s.unit["ExecReload"] {
		if argv := strings.Fields(strings.ReplaceAll(command, "$MAINPID", strconv.Itoa(s.PID()))); argv[0] == "/bin/kill" {
			must(s.machine.t, exec.Command(need(s.machine.t, argv[0]), argv[1:]...))
		} else if step := s.machine.run(s.unit["User"][0], s.env, argv...); step.Wait() != 0 {
			return step.Logs()
		}
	}
	return ""
}
