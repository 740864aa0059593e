package render

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// PostRenderer is a program that rewrites the manifest.
type PostRenderer struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
}

// PostRendererOutput is the Source of an object that one has added or renamed.
const PostRendererOutput = "the post-renderer's output"

// postRendering lets one run at a time, since many write to a file in their folder.
var postRendering sync.Mutex

// run feeds the manifest through the program. Many drop comments, so sources are restored from before.
func (p *PostRenderer) run(ctx context.Context, manifest string, before []*object.Object) ([]*object.Object, error) {
	postRendering.Lock()
	defer postRendering.Unlock()
	ctx, cancel := context.WithTimeoutCause(ctx, MaxStepTime, ErrTooSlow)
	defer cancel()
	command := exec.CommandContext(ctx, p.Command, p.Args...)
	var stdout, stderr bytes.Buffer
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(manifest), &stdout, &stderr
	command.WaitDelay = time.Second
	if err := command.Run(); err != nil {
		return nil, fmt.Errorf("post-renderer %q: %w\n%s", p.Command, cmp.Or(context.Cause(ctx), err), stderr.String())
	}
	if stdout.Len() > MaxRenderBytes {
		return nil, fmt.Errorf("post-renderer %q printed more than the limit of %d MiB", p.Command, MaxRenderBytes>>20)
	}
	after, err := Parse(stdout.String(), PostRendererOutput)
	if err != nil {
		return nil, err
	}
	if len(after) == 0 && len(before) > 0 {
		return nil, fmt.Errorf("post-renderer %q printed no object, which would delete the whole release", p.Command)
	}
	origins := map[object.ID]*object.Object{}
	for _, o := range before {
		origins[o.ID], origins[object.Named(o.GroupKind(), "", o.Name)] = o, o
	}
	for _, o := range after {
		if origin := cmp.Or(origins[o.ID], origins[object.Named(o.GroupKind(), "", o.Name)]); origin != nil {
			o.Source, o.Preinstalled = origin.Source, origin.Preinstalled
		}
	}
	return after, nil
}
