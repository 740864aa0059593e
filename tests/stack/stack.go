// Package stack drives the real Pulumi CLI, with a backend, a home and a kubeconfig of its own.
package stack

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/chartwave/pulumi-chartwave/tests/tools"
)

// hangLimit ends a command that should have finished long ago.
const hangLimit = 10 * time.Minute

// Stack is a stack named "dev".
type Stack struct {
	// Dir is the project's folder, and Home holds all else that the commands write.
	Dir, Home string
	// Program, if set, runs in this process in place of the project's own.
	Program pulumi.RunFunc
	// Env is added to the commands' environment.
	Env []string
	// Backend, if set, is the URL of a backend other than the folder in Home.
	Backend string
	// Echo, if set, is given the commands' output as it comes.
	Echo io.Writer
}

// New creates the stack of the project in dir, or of an empty project if dir is "". Its files go under home.
func New(home, dir, kubeconfig string) (*Stack, error) {
	s := &Stack{Dir: dir, Home: home, Env: []string{"KUBECONFIG=" + kubeconfig}}
	if dir == "" {
		s.Dir = home
		if err := os.WriteFile(filepath.Join(home, "Pulumi.yaml"), []byte("name: test\nruntime: go\n"), 0o600); err != nil {
			return nil, err
		}
	}
	_, err := s.Run("stack", "init", "dev")
	return s, err
}

// Copy makes another stack of an empty project's, without the time that Pulumi takes for that. Both have one key.
func (s *Stack) Copy(home string) (*Stack, error) {
	return &Stack{Dir: home, Home: home, Env: append(slices.Clone(s.Env), "PULUMI_STACK=dev")}, os.CopyFS(home, os.DirFS(s.Home))
}

// Command prepares one of the tools to run in the stack's surroundings.
func (s *Stack) Command(tool string, args ...string) (*exec.Cmd, error) {
	command, err := tools.Command(tool, args...)
	if err != nil {
		return nil, err
	}
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "PULUMI_") || strings.HasPrefix(entry, "HELM_")
	})
	command.Dir = s.Dir
	command.Env = slices.Concat(inherited, []string{
		"PATH=" + tools.Bin() + string(os.PathListSeparator) + os.Getenv("PATH"),
		"PULUMI_HOME=" + filepath.Join(s.Home, "pulumi"), "PULUMI_BACKEND_URL=" + cmp.Or(s.Backend, "file://"+s.Home), "PULUMI_CONFIG_PASSPHRASE=test",
		"PULUMI_SKIP_UPDATE_CHECK=true", "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true", "PULUMI_SKIP_CONFIRMATIONS=true",
		"HELM_CONFIG_HOME=" + filepath.Join(s.Home, "helm", "config"), "HELM_CACHE_HOME=" + filepath.Join(s.Home, "helm", "cache"),
		"HELM_DATA_HOME=" + filepath.Join(s.Home, "helm", "data"), "DOCKER_CONFIG=" + filepath.Join(s.Home, "helm", "docker"),
		"KUBECACHEDIR=" + filepath.Join(s.Home, "kube"), "TMPDIR=" + s.Home,
	}, s.Env)
	return command, nil
}

// Process is a running pulumi command.
type Process struct {
	command *exec.Cmd
	stop    func()
	mu      sync.Mutex
	output  bytes.Buffer
}

// Start runs pulumi in the background.
func (s *Stack) Start(args ...string) (*Process, error) {
	p := &Process{stop: func() {}}
	args = append(slices.Clone(args), "--non-interactive", "--color=never")
	if s.Program != nil && slices.Contains([]string{"up", "preview", "destroy", "refresh"}, args[0]) {
		address, stop, err := serveProgram(s.Program)
		if err != nil {
			return nil, err
		}
		args, p.stop = append(args, "--client", address), stop
	}
	var err error
	if p.command, err = s.Command("pulumi", args...); err != nil {
		return nil, err
	}
	if p.command.Stdout = p; s.Echo != nil {
		p.command.Stdout = io.MultiWriter(p, s.Echo)
	}
	p.command.Stderr, p.command.WaitDelay = p.command.Stdout, 5*time.Second
	return p, p.command.Start()
}

func (p *Process) Write(chunk []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(chunk)
}

// Output is what the command has printed so far.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// Wait returns the command's output. An error includes it.
func (p *Process) Wait() (string, error) {
	defer p.stop()
	defer time.AfterFunc(hangLimit, p.Kill).Stop()
	if err := p.command.Wait(); err != nil {
		return p.Output(), fmt.Errorf("pulumi %s: %w\n%s", strings.Join(p.command.Args[1:], " "), err, p.Output())
	}
	return p.Output(), nil
}

// Interrupt is Ctrl-C.
func (p *Process) Interrupt() { _ = p.command.Process.Signal(os.Interrupt) }

// Plugins maps the id of each process that the command has started to its name.
func (p *Process) Plugins() map[int]string {
	plugins := map[int]string{}
	table, _ := exec.Command("ps", "-A", "-o", "pid=,ppid=,args=").Output()
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); len(fields) > 2 && fields[1] == strconv.Itoa(p.command.Process.Pid) {
			pid, _ := strconv.Atoi(fields[0])
			plugins[pid] = filepath.Base(fields[2])
		}
	}
	return plugins
}

// Kill ends the command and its plugins, which have process groups of their own, with no chance to clean up.
func (p *Process) Kill() {
	_ = p.command.Process.Signal(syscall.SIGSTOP)
	for pid := range p.Plugins() {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	_ = p.command.Process.Kill()
}

// Run runs pulumi to its end.
func (s *Stack) Run(args ...string) (string, error) {
	p, err := s.Start(args...)
	if err != nil {
		return "", err
	}
	return p.Wait()
}

// Helm runs the Helm CLI.
func (s *Stack) Helm(args ...string) (string, error) { return s.helm("helm", args) }

// Helm4 runs that of Helm 4.
func (s *Stack) Helm4(args ...string) (string, error) { return s.helm("helm4", args) }

func (s *Stack) helm(tool string, args []string) (string, error) {
	command, err := s.Command(tool, args...)
	if err != nil {
		return "", err
	}
	var stderr bytes.Buffer
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		return string(output), fmt.Errorf("helm %s: %w\n%s", strings.Join(args, " "), err, stderr.String())
	}
	return string(output), nil
}

// StateFile returns the path of the backend's file, in which secrets are encrypted.
func (s *Stack) StateFile() string {
	files, _ := filepath.Glob(filepath.Join(s.Home, ".pulumi", "stacks", "*", "dev.json"))
	return strings.Join(files, "")
}

// Resources reads the stack's state.
func (s *Stack) Resources() ([]apitype.ResourceV3, error) {
	content, err := os.ReadFile(s.StateFile())
	var file struct{ Checkpoint apitype.CheckpointV3 }
	if err = errors.Join(err, json.Unmarshal(content, &file)); err != nil || file.Checkpoint.Latest == nil {
		return nil, err
	}
	return file.Checkpoint.Latest.Resources, nil
}
