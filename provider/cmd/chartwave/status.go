package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/report/status"
)

// errNotReady ends the command with a failure that its output has explained.
var errNotReady = errors.New("not ready")

const watchInterval = 2 * time.Second

type statusFlags struct {
	cluster              cluster.Config
	allNamespaces, watch bool
	outputStyle          string
}

func statusCommand() *cobra.Command {
	var s statusFlags
	command := &cobra.Command{
		Use:   "status [NAME]",
		Short: "Show how a release and its objects are doing",
		Long: "Show a release's owner and last revisions, the health of each object, what others have edited or added,\n" +
			"what a running update waits for, and the log of a hook that has failed.\n" +
			"Without a name, show a line for each release. It fails unless all is ready. It needs the cluster, and no Pulumi.",
		Example: "  chartwave status shop -n shop\n  chartwave status shop -n shop --watch\n  chartwave status -A -o json",
		Args:    cobra.MaximumNArgs(1),
		RunE:    s.run,
	}
	flags := command.Flags()
	flags.StringVarP(&s.cluster.Namespace, "namespace", "n", "", "the release's namespace; by default, that of the kubeconfig's context")
	flags.BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, "list the releases of all namespaces")
	flags.StringVar(&s.cluster.Kubeconfig, "kubeconfig", "", "the kubeconfig file")
	flags.StringVar(&s.cluster.Context, "context", "", "the kubeconfig's context")
	flags.BoolVarP(&s.watch, "watch", "w", false, "print each change, until all is ready")
	flags.StringVarP(&s.outputStyle, "output", "o", "text", "text or json")
	return command
}

func (s *statusFlags) run(command *cobra.Command, names []string) error {
	switch {
	case s.outputStyle != "text" && s.outputStyle != "json":
		return fmt.Errorf("--output is %q; expected text or json", s.outputStyle)
	case s.allNamespaces && len(names) > 0:
		return errors.New("a release's name needs its namespace; give -n in place of -A")
	}
	client, err := cluster.Connect(command.Context(), s.cluster)
	if err != nil {
		return err
	}
	ready, printed := false, ""
	err = wait.PollUntilContextCancel(command.Context(), watchInterval, true, func(ctx context.Context) (bool, error) {
		reports, err := s.read(ctx, client, names)
		if err != nil {
			return true, err
		}
		ready = !slices.ContainsFunc(reports, func(report *status.Release) bool { return !report.Ready })
		if output := s.format(reports, len(names) > 0); output != printed {
			printed = output
			_, err = io.WriteString(command.OutOrStdout(), output)
		}
		return ready || !s.watch, err
	})
	if !ready && (err == nil || command.Context().Err() != nil) {
		return errNotReady
	}
	return err
}

func (s *statusFlags) read(ctx context.Context, client *cluster.Client, names []string) (reports []*status.Release, err error) {
	namespace := s.cluster.DefaultNamespace()
	if s.allNamespaces {
		namespace = ""
	}
	var releases []object.Owner
	revisions := 1
	if len(names) > 0 {
		releases, revisions = []object.Owner{{Namespace: namespace, Name: names[0]}}, record.RecentRevisions
	} else if releases, err = record.Releases(ctx, client, namespace); err != nil {
		return nil, err
	}
	reports = make([]*status.Release, len(releases))
	for i, release := range releases {
		if reports[i], err = status.Of(ctx, client, release, revisions); err != nil {
			return nil, err
		}
	}
	return reports, nil
}

func (s *statusFlags) format(reports []*status.Release, single bool) string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	row := func(cells ...any) {
		for _, cell := range cells {
			fmt.Fprint(table, text.Line(fmt.Sprint(cell)), "\t")
		}
		fmt.Fprintln(table)
	}
	// Neither a report nor a string in memory can fail to be written.
	switch encoder := json.NewEncoder(&out); {
	case s.outputStyle == "json" && single:
		_ = encoder.Encode(reports[0])
	case s.outputStyle == "json":
		_ = encoder.Encode(reports)
	case single:
		r := reports[0]
		fmt.Fprintln(&out, text.Line(fmt.Sprintf("Release %s/%s, revision %d of %s: %s (%s)", r.Namespace, r.Name, r.Revision, r.Chart, r.Status, r.Description)))
		fmt.Fprintln(&out, text.Line(fmt.Sprintf("Owned by resource %s of stack %s/%s", r.Owner.Resource, r.Owner.Project, r.Owner.Stack)))
		if r.RollbackTo > 0 {
			fmt.Fprintf(&out, "Pinned to revision %d by rollbackTo\n", r.RollbackTo)
		}
		if len(r.WaitingFor) > 0 {
			fmt.Fprintln(&out, text.Line("The update waits for "+text.List(r.WaitingFor)))
		}
		for _, o := range r.Objects {
			row("", o.ID, o.Health, describe(o))
		}
		fmt.Fprintln(table, "Last revisions:")
		for _, v := range r.Revisions {
			row("", v.Revision, v.Time.Format(time.RFC3339), v.Status, v.Chart, strings.TrimSuffix(v.Reason+". "+v.Failure, ". "))
		}
		_ = table.Flush()
		for _, event := range slices.Sorted(maps.Keys(r.FailedHooks)) {
			fmt.Fprintln(&out, "Failed", text.Plain(r.FailedHooks[event]))
		}
	default:
		row("NAMESPACE", "NAME", "REVISION", "CHART", "STATUS", "READY")
		for _, r := range reports {
			ready := slices.DeleteFunc(slices.Clone(r.Objects), func(o status.Object) bool { return o.Health != status.Ready })
			row(r.Namespace, r.Name, r.Revision, r.Chart, r.Status, fmt.Sprintf("%d/%d", len(ready), len(r.Objects)))
		}
	}
	_ = table.Flush()
	return trailingSpace.ReplaceAllString(out.String(), "")
}

var trailingSpace = regexp.MustCompile(`(?m) +$`)

func describe(o status.Object) string {
	var said []string
	if o.Reason != "" {
		said = append(said, o.Reason)
	}
	for _, edit := range o.Edits {
		said = append(said, fmt.Sprintf("%s was edited by %s", edit.Path, cmp.Or(edit.By, "somebody who removed it")))
	}
	for _, added := range o.Additions {
		if added.Name != "" {
			added.Path += fmt.Sprintf(" %q", added.Name)
		}
		said = append(said, fmt.Sprintf("%s was added by %s", added.Path, added.By))
	}
	return strings.Join(said, "; ")
}
