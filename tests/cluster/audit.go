package cluster

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
)

// controllerUser is who the control plane and the simulated nodes act as.
const controllerUser = "controllers"

// auditPolicy logs everyone else's writes. The options of a delete, which may make it a dry run, are in its body.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - {level: None, users: [` + controllerUser + `, "system:apiserver"]}
  - {level: Request, verbs: [delete]}
  - {level: Metadata, verbs: [create, update, patch, deletecollection]}
`

// Write is a request that changed something: it succeeded, and was no dry run.
type Write struct {
	Verb, UserAgent           string
	Resource, Namespace, Name string
}

// auditLog is as much of the API server's audit log as has been read.
type auditLog struct {
	mu     sync.Mutex
	offset int64
	writes []Write
}

type auditEvent struct {
	Verb, UserAgent, RequestURI string
	ObjectRef                   struct{ Resource, Namespace, Name string }
	RequestObject               struct{ DryRun []string }
	ResponseStatus              struct{ Code int }
}

// Writes lists all writes so far, oldest first, but for the controllers'.
func (c *Cluster) Writes() ([]Write, error) {
	log := &c.audit
	log.mu.Lock()
	defer log.mu.Unlock()
	file, err := os.Open(c.path("audit.json"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	news, err := io.ReadAll(io.NewSectionReader(file, log.offset, 1<<40))
	if err != nil {
		return nil, err
	}
	// The last line may be half written.
	for line := range bytes.Lines(news[:bytes.LastIndexByte(news, '\n')+1]) {
		var event auditEvent
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, err
		}
		log.offset += int64(len(line))
		dryRun := strings.Contains(event.RequestURI, "dryRun=") || len(event.RequestObject.DryRun) > 0
		if ref := event.ObjectRef; !dryRun && event.ResponseStatus.Code < http.StatusMultipleChoices {
			log.writes = append(log.writes, Write{event.Verb, event.UserAgent, ref.Resource, ref.Namespace, ref.Name})
		}
	}
	return slices.Clip(log.writes), nil
}
