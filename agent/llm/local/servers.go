package local

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"stoker/agent/proc"
)

// loadWait bounds the loading of a model.
const loadWait = 10 * time.Minute

// InstallAdvice says how to get a program that serves model files.
const InstallAdvice = "install llama.cpp (brew, winget or conda install llama.cpp), so that llama-server is on PATH"

// Servers starts a server for each model file that is used. They end with the Runner.
type Servers struct {
	Dir    string // the downloaded models
	Root   string // what a relative path starts from
	Runner *proc.Runner

	mu      sync.Mutex
	running []*Server
}

// A Server is a process that stoker started.
type Server struct {
	Host
	File
	Port    int
	Process *proc.Process

	stop  context.CancelFunc
	log   *proc.Excerpt // read only once the process has ended
	ready chan struct{} // closed once it is healthy or err is set
	err   error
}

// Program returns the installed program that serves GGUF files.
func Program() (string, error) {
	for _, name := range []string{"llama-server", "llamafile"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("neither llama-server nor llamafile is on PATH: " + InstallAdvice)
}

func command(file File) ([]string, error) {
	argv := []string{file.Path}
	if !strings.EqualFold(filepath.Ext(file.Path), ".llamafile") {
		program, err := Program()
		if err != nil {
			return nil, err
		} else if strings.HasPrefix(filepath.Base(program), "llama-server") {
			return []string{program, "--model", file.Path}, nil
		}
		argv = []string{program, "--model", file.Path}
	}
	if runtime.GOOS != "windows" {
		argv = append([]string{"sh"}, argv...) // a llamafile begins as a shell script, which exec refuses
	}
	return append(argv, "--server"), nil
}

// Start returns the file's server once it is healthy, starting it if need be. A window of 0 leaves the choice to the server.
func (s *Servers) Start(ctx context.Context, file File, window int) (*Server, error) {
	server, err := s.launch(file, window)
	if err != nil {
		return nil, err
	}
	select {
	case <-server.ready:
		return server, server.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *Servers) launch(file File, window int) (*Server, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running = slices.DeleteFunc(s.running, (*Server).ended)
	if i := slices.IndexFunc(s.running, func(server *Server) bool { return server.Path == file.Path }); i >= 0 {
		return s.running[i], nil
	}
	argv, err := command(file)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	port := listener.Addr().(*net.TCPAddr).Port
	_ = listener.Close()
	argv = append(argv, "--host", "127.0.0.1", "--port", strconv.Itoa(port), "--jinja")
	if window > 0 {
		argv = append(argv, "--ctx-size", strconv.Itoa(window))
	}
	// The key keeps other users and web pages off the port.
	host := Host{Client: http.DefaultClient, URL: fmt.Sprintf("http://127.0.0.1:%d/v1", port), Key: rand.Text()}
	life, stop := context.WithCancel(context.Background())
	server := &Server{Host: host, File: file, Port: port, stop: stop, log: proc.NewExcerpt(8 << 10), ready: make(chan struct{})}
	server.Process, err = s.Runner.Start(life, proc.Cmd{Argv: argv, Env: []string{"LLAMA_API_KEY=" + host.Key}, Stdout: server.log})
	if err != nil {
		stop()
		return nil, fmt.Errorf("cannot start a server for %s: %w", file.Name, err)
	}
	s.running = append(s.running, server)
	go server.await(life)
	return server, nil
}

func (s *Server) await(life context.Context) {
	defer close(s.ready)
	for deadline := time.Now().Add(loadWait); !s.Healthy(life); time.Sleep(50 * time.Millisecond) {
		if !s.ended() && time.Now().Before(deadline) {
			continue
		}
		s.Stop()
		lines := strings.Split(strings.TrimSpace(s.log.String()), "\n")
		s.err = fmt.Errorf("the server for %s did not start (%v). Its log ends:\n%s", s.Name, s.Process.Wait(), strings.Join(lines[max(0, len(lines)-12):], "\n"))
		return
	}
}

func (s *Server) ended() bool {
	select {
	case <-s.Process.Done():
		return true
	default:
		return false
	}
}

// Healthy reports whether the server has loaded its model and answers.
func (s *Server) Healthy(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, probeWait)
	defer cancel()
	return s.ask(ctx, s.root()+"/health", nil, new(any)) == nil
}

// Stop ends the server and waits for that.
func (s *Server) Stop() {
	s.stop()
	<-s.Process.Done()
}

// Running returns the servers that are alive.
func (s *Servers) Running() []*Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.running), (*Server).ended)
}
