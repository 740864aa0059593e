package engine

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
)

// Shared is what the charts of one run have in common: the functions that the engine calls back, which may be registered
// only once, and one reading of the stack's state. Its zero value is ready for use.
type Shared struct {
	// Self is the engine's reference to this instance of the provider.
	Self string
	// DeclarationWait is how long the program is given to declare a resource that it had last time.
	DeclarationWait time.Duration

	state once[[]*Entry]
	// failureHook and stepHook give the names of the two hooks. failing maps a child's URN to its OnFailure, and preparing to the Child.
	failureHook, stepHook once[string]
	failing, preparing    sync.Map
	// skipped has the URNs given to StepSkipped.
	skipped   sync.Map
	transform once[*pulumirpc.Callback]
	// answers maps the transformKey of each call of Transform to a channel, and finalizing that of a child to the Child.
	answers, finalizing sync.Map
	// asking counts the entries of those two maps.
	asking atomic.Int32
}

// once is a value that whichever chart asks first makes.
type once[T any] struct {
	get atomic.Pointer[func() (T, error)]
}

func (o *once[T]) do(create func() (T, error)) (T, error) {
	o.get.CompareAndSwap(nil, new(sync.OnceValues(create)))
	return (*o.get.Load())()
}

// instance tells this provider from others of the run, in the name of a hook.
func (s *Shared) instance() string {
	return fmt.Sprintf("%.2x", sha256.Sum256([]byte(providerURN(s.Self))))
}

// WatchFailures must be called before a child has an OnFailure. It registers an error hook, which tells of a failed step before the
// engine acts on that: it then ends the update, and soon afterwards this process.
func (c *Component) WatchFailures(ctx context.Context) (err error) {
	c.failureHook, err = c.shared.failureHook.do(func() (string, error) {
		// The state keeps the name. Should a delete fail in a run without the hook, the engine shows that in place of the cause.
		name := fmt.Sprintf("chartwave-failure-%s (to see why this delete failed, add --run-program)", c.shared.instance())
		callback, err := serveCallback(c.shared.onFailure)
		if err == nil {
			_, err = c.monitor.client.RegisterErrorHook(ctx, &pulumirpc.RegisterErrorHookRequest{Name: name, Callback: callback})
		}
		return name, err
	})
	if err != nil {
		return fmt.Errorf("register the hook that holds a failed step: %w", err)
	}
	return nil
}

func (s *Shared) onFailure(request []byte) ([]byte, error) {
	failure := &pulumirpc.ErrorHookRequest{}
	if err := proto.Unmarshal(request, failure); err != nil {
		return nil, err
	}
	s.StepFailed(URN(failure.GetUrn()), errors.New(strings.Join(failure.GetErrors(), "\n")))
	return nil, nil
}

// StepFailed calls a child's OnFailure, and reports whether it has one.
func (s *Shared) StepFailed(urn URN, cause error) bool {
	handler, ok := s.failing.LoadAndDelete(urn)
	if ok {
		handler.(func(error))(cause)
	}
	return ok
}

// StepSkipped makes a child's registration fail. The engine's own answer is that for a child which the update leaves out, and a chart
// that succeeded would let the engine go on to delete what has left it.
func (s *Shared) StepSkipped(urn URN) { s.skipped.Store(urn, true) }

// WatchSteps must be called before a child has a Prepare. It registers a resource hook, which tells when the engine begins to create or
// update a child. By then the engine has held that child against the targets, protect, the saved plan and the policies.
func (c *Component) WatchSteps(ctx context.Context) (err error) {
	c.stepHook, err = c.shared.stepHook.do(func() (string, error) {
		name := "chartwave-prepare-" + c.shared.instance()
		callback, err := serveCallback(c.shared.onStep)
		if err == nil {
			_, err = c.monitor.client.RegisterResourceHook(ctx, &pulumirpc.RegisterResourceHookRequest{Name: name, Callback: callback, OnDryRun: true})
		}
		return name, err
	})
	if err != nil {
		return fmt.Errorf("register the hook that prepares an object: %w", err)
	}
	return nil
}

func (s *Shared) onStep(request []byte) ([]byte, error) {
	step := &pulumirpc.ResourceHookRequest{}
	if err := proto.Unmarshal(request, step); err != nil {
		return nil, err
	}
	found, ok := s.preparing.LoadAndDelete(URN(step.GetUrn()))
	if !ok {
		return nil, nil
	}
	child := found.(Child)
	if child.IsPolicyCopy() {
		child.stepInputs <- Struct(step.GetNewInputs())
		return nil, nil
	}
	err := child.Prepare()
	if err == nil {
		return nil, nil
	}
	// The engine runs no error hook for this one.
	s.StepFailed(URN(step.GetUrn()), err)
	return proto.Marshal(&pulumirpc.ResourceHookResponse{Error: err.Error()})
}

// callback is a function that the engine can call.
type callback struct {
	pulumirpc.UnimplementedCallbacksServer
	// answer gives the response to a request. An empty one asks nothing of the engine.
	answer func(request []byte) (response []byte, err error)
}

// serveCallback serves answer on loopback for as long as the plugin runs.
func serveCallback(answer func([]byte) ([]byte, error)) (*pulumirpc.Callback, error) {
	server, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{Init: func(server *grpc.Server) error {
		pulumirpc.RegisterCallbacksServer(server, callback{answer: answer})
		return nil
	}})
	// A stack transform is called for every resource, and the engine fails one with a string that is not UTF-8 unless it accepts those.
	return &pulumirpc.Callback{Target: fmt.Sprint("127.0.0.1:", server.Port), Token: "chartwave", AcceptsByteString: true}, err
}

func (c callback) Invoke(_ context.Context, call *pulumirpc.CallbackInvokeRequest) (*pulumirpc.CallbackInvokeResponse, error) {
	result := &pulumirpc.CallbackInvokeResponse{}
	err := safely.Call(func() (err error) {
		result.Response, err = c.answer(call.GetRequest())
		return err
	})
	return result, err
}
