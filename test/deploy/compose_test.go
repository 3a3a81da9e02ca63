//go:build linux

package deploy_test

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/fakeqq"
	"github.com/approvald/approvald/test/internal/teststack"
)

type container struct {
	Command     []string
	Environment map[string]string
	User        string
	NetworkMode string                                `json:"network_mode"`
	ReadOnly    bool                                  `json:"read_only"`
	DependsOn   map[string]struct{ Condition string } `json:"depends_on"`
	Healthcheck struct{ Test []string }
	Ports       []struct {
		HostIP string `json:"host_ip"`
	}
	Volumes, Secrets []struct{ Type, Source, Target string }
}

// containers returns the services as docker-compose understands them, with nothing set but env.
func containers(t *testing.T, env ...string) map[string]container {
	cmd := exec.Command(need(t, "docker-compose"), "--env-file", os.DevNull, "config", "--format", "json")
	var complaints strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = inRepo(t, "deploy"), append([]string{"HOME=" + t.TempDir()}, env...), &complaints
	out, err := cmd.Output()
	require.NoError(t, err, complaints.String())
	assert.Empty(t, complaints.String())
	var project struct{ Services map[string]container }
	require.NoError(t, json.Unmarshal(out, &project))
	return project.Services
}

var everyProfile = "COMPOSE_PROFILES=" + strings.Join(builtIn, ",")

// imageDirectories runs the Dockerfile's step that makes the mount points, and returns their root.
func imageDirectories(t *testing.T) string {
	dir := t.TempDir()
	for _, program := range services {
		write(t, filepath.Join(dir, "out", "bin", program), "", 0o755)
	}
	step := regexp.MustCompile(`RUN (mkdir (?:.*\\\n)*.*)`).FindStringSubmatch(read(t, inRepo(t, "deploy", "Dockerfile")))
	require.NotNil(t, step)
	must(t, exec.Command("sh", "-ec", strings.NewReplacer("/out/", dir+"/out/", "/volumes/", dir+"/volumes/").Replace(step[1])))
	return dir + "/volumes"
}

func TestComposeConfinesEachServiceToItsOwnToken(t *testing.T) {
	assert.ElementsMatch(t, []string{"init", "approvald", "edge"}, slices.Collect(maps.Keys(containers(t))), "channels are profiles")
	image := imageDirectories(t)
	for name, c := range containers(t, everyProfile) {
		assert.True(t, c.ReadOnly, name)
		assert.Equal(t, "65532:65532", c.User, name)
		if name != "init" {
			assert.Equal(t, []string{"CMD", c.Command[0], "health"}, c.Healthcheck.Test, name)
		}
		for _, port := range c.Ports {
			assert.Equal(t, "127.0.0.1", port.HostIP, name)
		}
		for _, volume := range c.Volumes {
			if c.Command[0] != "approvald" {
				assert.Contains(t, []string{"socket", name + "-token"}, volume.Source, name)
			} else if volume.Type == "volume" {
				assert.DirExists(t, image+volume.Target, "or the volume would belong to root")
			}
		}
	}
}

func TestComposeStopsApprovaldFirst(t *testing.T) {
	all := containers(t, everyProfile)
	for _, name := range append([]string{"edge"}, builtIn...) {
		assert.Contains(t, all["approvald"].DependsOn, name)
		assert.Equal(t, "service_completed_successfully", all[name].DependsOn["init"].Condition)
	}
}

// A worker that was started with --profile would be missed by every later command without it.
func TestEveryComposeCommandReachesTheWorkers(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "compose.yaml"), read(t, inRepo(t, "deploy", "compose.yaml")), 0o644)
	write(t, filepath.Join(dir, ".env"), strings.ReplaceAll(read(t, inRepo(t, "deploy", "env.example")), "#COMPOSE_PROFILES", "COMPOSE_PROFILES"), 0o644)
	list := exec.Command(need(t, "docker-compose"), "config", "--services")
	list.Dir, list.Env = dir, []string{"HOME=" + dir}
	assert.ElementsMatch(t, append([]string{"init", "approvald", "edge"}, builtIn...), strings.Fields(must(t, list)))

	pages, err := filepath.Glob(inRepo(t, "docs", "*.md"))
	require.NoError(t, err)
	for _, page := range pages {
		assert.False(t, strings.Contains(read(t, page), "compose --profile"), page)
	}
}

// project runs containers as plain processes: each volume is a directory, and each port a free one on loopback.
type project struct {
	t          *testing.T
	dir        string
	containers map[string]container
	ports      map[string]string
	extra      []string
}

var (
	imageSetting = regexp.MustCompile(`(?m)^ENV (APPROVALD_\w+)=(.*)$`)
	anyAddress   = regexp.MustCompile(`0\.0\.0\.0:\d+`)
	socketPath   = regexp.MustCompile(`unix:[^,]+`)
)

// outside returns where a container's path is. One that it has not mounted does not exist.
func (p *project) outside(c container, path string) string {
	for _, mount := range slices.Concat(c.Volumes, c.Secrets) {
		if !filepath.IsAbs(mount.Target) {
			mount.Target = "/run/secrets/" + mount.Source
		}
		if rest, inside := strings.CutPrefix(path, mount.Target); inside {
			return filepath.Join(p.dir, filepath.Base(mount.Source), rest)
		}
	}
	return filepath.Join(p.dir, "unmounted", path)
}

func (p *project) exec(name string, argv ...string) *teststack.Process {
	c, settings := p.containers[name], map[string]string{}
	for _, match := range imageSetting.FindAllStringSubmatch(read(p.t, inRepo(p.t, "deploy", "Dockerfile")), -1) {
		settings[match[1]] = match[2]
	}
	maps.Copy(settings, c.Environment)
	cmd := exec.Command(teststack.Binary(p.t, argv[0]), argv[1:]...)
	for i, arg := range argv {
		if filepath.IsAbs(arg) {
			cmd.Args[i] = p.outside(c, arg)
		}
	}
	// A second container of a kind has the same ports as the first.
	address := func(inside string) string {
		return p.address(inside + strings.TrimLeft(name, "abcdefghijklmnopqrstuvwxyz"))
	}
	cmd.Dir, cmd.Env = p.dir, slices.Clone(p.extra)
	for variable, value := range settings {
		if filepath.IsAbs(value) {
			value = p.outside(c, value)
		}
		value = socketPath.ReplaceAllStringFunc(value, func(addr string) string { return "unix:" + p.outside(c, strings.TrimPrefix(addr, "unix:")) })
		cmd.Env = append(cmd.Env, variable+"="+anyAddress.ReplaceAllStringFunc(value, address))
	}
	return teststack.Launch(p.t, cmd)
}

func (p *project) address(inside string) string {
	if p.ports[inside] == "" {
		p.ports[inside] = teststack.FreeAddr(p.t)
	}
	return p.ports[inside]
}

func (p *project) start(name string) *teststack.Process {
	c := p.containers[name]
	for _, volume := range c.Volumes {
		require.NoError(p.t, os.MkdirAll(p.outside(c, volume.Target), 0o755))
	}
	return p.exec(name, c.Command...)
}

func (p *project) healthy(name string) bool {
	return p.exec(name, p.containers[name].Healthcheck.Test[1:]...).Wait() == 0
}

func (p *project) up(name string) *teststack.Process {
	require.False(p.t, p.healthy(name), "%s is healthy before it has started", name)
	process := p.start(name)
	teststack.Await(p.t, name+" to be healthy", func() bool {
		require.False(p.t, process.Exited(), "%s has exited", name)
		return p.healthy(name)
	})
	return process
}

func TestComposesCommandsAndSettingsWorkAsPlainProcesses(t *testing.T) {
	platforms := startChats(t)
	p := &project{
		t: t, dir: shortDir(t), ports: map[string]string{}, extra: platforms.addresses(),
		containers: containers(t, "COMPOSE_PROFILES=telegram,qq", "APPROVALD_QQ_APP_ID="+fakeqq.AppID),
	}
	config := filepath.Join(p.dir, "config", "config.yaml")
	write(t, config, read(t, inRepo(t, "deploy", "config", "config.yaml")), 0o644)
	succeed(t, p.start("init"))
	p.start("edge").AwaitLog("listening")
	require.False(t, p.healthy("edge"))
	approvald := p.up("approvald")
	teststack.Await(t, "edge to be healthy", func() bool { return p.healthy("edge") })
	succeed(t, p.exec("approvald", "approvalctl", "invite", "ana", "--admin"))

	write(t, config, chatConfig, 0o644)
	write(t, filepath.Join(p.dir, "telegram.token"), platforms.telegram.Token, 0o644)
	write(t, filepath.Join(p.dir, "qq.secret"), fakeqq.Secret, 0o644)
	require.Zero(t, approvald.Stop())
	p.up("approvald")
	p.up("telegram")
	p.up("qq")

	token := succeed(t, p.exec("approvald", "approvalctl", "token", "create", "laptop"))
	onHost := func(args ...string) *teststack.Process {
		return teststack.StartProcess(t, "approvalctl", []string{"APPROVALD_ADDR=tcp://" + p.address("0.0.0.0:18788"), "APPROVALD_TOKEN=" + token}, args...)
	}
	assert.Equal(t, "shipped\n", platforms.approve(t, onHost, "echo", "shipped"))
	teststack.Await(t, "edge to be healthy", func() bool { return p.healthy("edge") })
	succeed(t, p.exec("approvald", "approvalctl", "doctor", "--edge", "http://"+p.address("0.0.0.0:18789")))
	assert.NotZero(t, p.exec("edge", "approvalctl", "pending").Wait(), "edge's container has no admin token")
}
