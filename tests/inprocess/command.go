package inprocess

import (
	"fmt"
	"io"

	"github.com/pulumi/pulumi/pkg/v3/display"
	"github.com/pulumi/pulumi/pkg/v3/engine"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/spf13/pflag"
)

// command is a parsed command line. It has the flags of the CLI that the tests use.
type command struct {
	verb, plan, savePlan                    string
	previews, updates                       bool
	expectNoChanges, diff, json, showsSames bool
	options                                 engine.UpdateOptions
}

func parse(args []string) (command, error) {
	c := command{verb: args[0]}
	flags := pflag.NewFlagSet(c.verb, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Int32VarP(&c.options.Parallel, "parallel", "p", 16, "")
	flags.BoolVar(&c.options.Refresh, "refresh", false, "")
	flags.BoolVar(&c.options.ContinueOnError, "continue-on-error", false, "")
	flags.BoolVar(&c.options.TargetDependents, "target-dependents", false, "")
	flags.BoolVar(&c.expectNoChanges, "expect-no-changes", false, "")
	flags.BoolVar(&c.diff, "diff", false, "")
	flags.BoolVar(&c.json, "json", false, "")
	flags.BoolVar(&c.showsSames, "show-sames", false, "")
	flags.StringVar(&c.plan, "plan", "", "")
	flags.StringVar(&c.savePlan, "save-plan", "", "")
	skipPreview, previewOnly := flags.Bool("skip-preview", false, ""), flags.Bool("preview-only", false, "")
	runProgram := flags.Bool("run-program", false, "")
	targets, excludes, replaces := flags.StringArray("target", nil, ""), flags.StringArray("exclude", nil, ""), flags.StringArray("replace", nil, "")
	if err := flags.Parse(args[1:]); err != nil {
		return c, fmt.Errorf("only the CLI can run %q: %w", args, err)
	}
	c.previews, c.updates = !*skipPreview, c.verb != "preview" && !*previewOnly
	c.options.RefreshProgram, c.options.DestroyProgram = *runProgram && c.verb != "destroy", *runProgram && c.verb == "destroy"
	c.options.Targets, c.options.Excludes = deploy.NewUrnTargets(*targets), deploy.NewUrnTargets(*excludes)
	c.options.ReplaceTargets = deploy.NewUrnTargets(*replaces)
	return c, nil
}

type operation func(engine.UpdateInfo, *engine.Context, engine.UpdateOptions, bool) (*deploy.Plan, display.ResourceChanges, error)

func (c command) operation() operation {
	switch {
	case c.verb == "destroy" && c.options.DestroyProgram:
		return engine.DestroyV2
	case c.verb == "destroy":
		return engine.Destroy
	case c.verb == "refresh" && c.options.RefreshProgram:
		return engine.RefreshV2
	case c.verb == "refresh":
		return engine.Refresh
	}
	return engine.Update
}
