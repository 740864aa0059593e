package cluster

import (
	"bytes"
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
)

// Proxy stands between a client and the API server, to count chartwave's requests, to cut the line, and to
// leave a client in doubt about a write.
type Proxy struct {
	*httptest.Server
	// Reads counts chartwave's own GET requests, and Writes all requests of any client that change something.
	Reads, Writes atomic.Int64
	// Spy, if set, is shown each of those writes.
	Spy atomic.Pointer[func(*http.Request)]
	// Intercept, if set, is given each request but the dry runs, and the handler that would pass it on.
	Intercept atomic.Pointer[func(w http.ResponseWriter, r *http.Request, server http.Handler)]
	down      atomic.Bool
	trap      atomic.Pointer[trap]
}

type trap struct {
	matches func(*http.Request) bool
	sprung  chan struct{}
}

// Swallow lets the next write that matches reach the API server, and never answers it. The channel is closed once
// the write is done. A nil function takes the trap away.
func (p *Proxy) Swallow(matches func(*http.Request) bool) <-chan struct{} {
	if matches == nil {
		p.trap.Store(nil)
		return nil
	}
	t := &trap{matches, make(chan struct{})}
	p.trap.Store(t)
	return t.sprung
}

// NewProxy starts a proxy, which has the API server's own certificate.
func (c *Cluster) NewProxy() (*Proxy, error) {
	target, err := url.Parse(c.Config.Host)
	if err != nil {
		return nil, err
	}
	pair, err := tls.LoadX509KeyPair(c.path("tls.crt"), c.path("tls.key"))
	if err != nil {
		return nil, err
	}
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.FlushInterval, forward.ErrorLog = -1, log.New(io.Discard, "", 0)
	if forward.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(c.Config)); err != nil {
		return nil, err
	}
	p := &Proxy{}
	p.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case p.down.Load():
			panic(http.ErrAbortHandler)
		case isDryRun(r):
			forward.ServeHTTP(w, r)
			return
		case r.Method != http.MethodGet:
			p.Writes.Add(1)
			if spy := p.Spy.Load(); spy != nil {
				(*spy)(r)
			}
			if t := p.trap.Load(); t != nil && t.matches(r) && p.trap.CompareAndSwap(t, nil) {
				forward.ServeHTTP(httptest.NewRecorder(), r)
				close(t.sprung)
				// A cancelled client may wait for its answer, and is then cut off.
				select {
				case <-r.Context().Done():
				case <-time.After(2 * time.Second):
				}
				panic(http.ErrAbortHandler)
			}
		case r.UserAgent() == "chartwave":
			p.Reads.Add(1)
		}
		if intercept := p.Intercept.Load(); intercept != nil {
			(*intercept)(w, r, forward)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	// A proxy that has stopped must refuse connections, so it takes no port that the kernel would give to another test's server next.
	if err := p.Listener.Close(); err != nil {
		return nil, err
	}
	if p.Listener, err = listen(); err != nil {
		return nil, err
	}
	p.TLS, p.EnableHTTP2, p.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{pair}}, true, forward.ErrorLog
	p.StartTLS()
	return p, nil
}

// isDryRun also reads the options that a delete has in its body.
func isDryRun(r *http.Request) bool {
	if r.Method != http.MethodDelete {
		return r.URL.Query().Has("dryRun")
	}
	options, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(options))
	return bytes.Contains(options, []byte(`"dryRun"`))
}

// SetDown breaks every connection and refuses new requests, or ends that.
func (p *Proxy) SetDown(down bool) {
	if p.down.Store(down); down {
		p.CloseClientConnections()
	}
}

// Stop ends the proxy, watches and all.
func (p *Proxy) Stop() {
	p.SetDown(true)
	p.Close()
}

// Fault is a way for a request to go wrong.
type Fault func(w http.ResponseWriter, r *http.Request, server http.Handler)

// ServerError answers with a 500, and does not pass the request on.
func ServerError(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusInternalServerError)
	_, _ = io.WriteString(w, `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": 500, "message": "etcdserver: leader changed"}`)
}

// LostAnswer passes the request on, and breaks the connection in place of its answer.
func LostAnswer(_ http.ResponseWriter, r *http.Request, server http.Handler) {
	server.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

// Silence never answers.
func Silence(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

// Inject gives the fault to each request that matches, until the function that it returns is called.
func (p *Proxy) Inject(fault Fault, matches func(*http.Request) bool) (stop func()) {
	p.Intercept.Store(new(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if matches(r) {
			fault(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	}))
	return func() { p.Intercept.Store(nil) }
}
