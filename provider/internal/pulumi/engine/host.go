package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	sdkprovider "github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
)

// Host is the CLI that started the plugin.
type Host struct{ Client *sdkprovider.HostClient }

// oldestCLI is the version in tests/tools/pulumi-oldest: the oldest on which the tests of what chartwave assumes of the
// engine have passed. On 3.243, for one, a write that the cluster refuses is not rolled back.
const oldestCLI = "3.260.0"

// RequireCLI refuses a CLI that is too old.
func (h Host) RequireCLI(ctx context.Context) error {
	if err := h.isAtLeast(ctx, oldestCLI); err != nil {
		return fmt.Errorf("chartwave needs Pulumi %s or later: %s", oldestCLI, status.Convert(err).Message())
	}
	return nil
}

func (h Host) isAtLeast(ctx context.Context, version string) error {
	_, err := pulumirpc.NewEngineClient(h.Client.EngineConn()).
		RequirePulumiVersion(ctx, &pulumirpc.RequirePulumiVersionRequest{PulumiVersionRange: ">=" + version})
	return err
}

// TakesReportedErrors reports whether MarkReported has an effect on this CLI.
func (h Host) TakesReportedErrors(ctx context.Context) bool {
	return h.isAtLeast(ctx, "3.279.0") == nil
}

// MarkReported has the engine hand the error of the present call of Construct to the program, and neither print it nor end the update.
func MarkReported(ctx context.Context) error {
	return grpc.SetTrailer(ctx, metadata.Pairs("pulumi-error-already-reported", "true"))
}

// Log returns the log of a resource.
func (h Host) Log(urn URN) Log {
	return NewLog(urn, func(level Level, urn URN, message string) {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		// An engine that takes no more messages is ending, which the next registration reports.
		if level == Status {
			_ = h.Client.LogStatus(ctx, diag.Info, urn, message)
			return
		}
		_ = h.Client.Log(ctx, severities[level], urn, message)
	})
}

// Level is the weight of a message.
type Level int

// A Status is replaced by the next; the others stay.
const (
	Status Level = iota
	Info
	Warning
	Error
)

var severities = map[Level]diag.Severity{Info: diag.Info, Warning: diag.Warning, Error: diag.Error}

// Log writes to a resource's row in the CLI. All that chartwave prints goes through its Clean.
type Log struct {
	send    func(Level, URN, string)
	urn     URN
	chart   string
	secrets []*secrecy.Set
}

// NewLog makes a log that hands its messages to send.
func NewLog(urn URN, send func(Level, URN, string)) Log { return Log{send: send, urn: urn} }

// At is the same log on another resource's row.
func (l Log) At(urn URN) Log {
	l.urn = urn
	return l
}

// Of is the same log for a chart, with whose name each message then begins. A status does not, since it stays on its row.
func (l Log) Of(chart string) Log {
	l.chart = chart
	return l
}

// Hiding is the same log with more secrets to hide.
func (l Log) Hiding(secrets ...*secrecy.Set) Log {
	l.secrets = slices.Concat(l.secrets, secrets)
	return l
}

// Clean hides secrets, and makes the rest safe to print.
func (l Log) Clean(message string) string {
	for _, secrets := range l.secrets {
		message = secrets.Redact(message)
	}
	return text.Plain(message)
}

// CleanError is Clean for an error that goes to the engine.
func (l Log) CleanError(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(l.Clean(err.Error()))
}

// Failure is CleanError for the error of one of the chart's steps, which the engine prints as a message of its own.
func (l Log) Failure(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(l.named(err.Error()))
}

func (l Log) named(message string) string {
	if l.chart == "" {
		return l.Clean(message)
	}
	return text.Line(l.chart) + ": " + l.Clean(message)
}

func (l Log) Status(message string) { l.send(Status, l.urn, l.Clean(message)) }
func (l Log) Info(message string)   { l.send(Info, l.urn, l.named(message)) }
func (l Log) Warn(message string)   { l.send(Warning, l.urn, l.named(message)) }
func (l Log) Error(message string)  { l.send(Error, l.urn, l.named(message)) }
