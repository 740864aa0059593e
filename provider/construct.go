package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/proto"

	"github.com/chartwave/pulumi-chartwave/provider/internal/await"
	"github.com/chartwave/pulumi-chartwave/provider/internal/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release"
	"github.com/chartwave/pulumi-chartwave/provider/internal/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/rollout"
	"github.com/chartwave/pulumi-chartwave/provider/internal/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/text"
)

// construction is one chart in one run. Everything is decided, in the order of these groups, before the first
// resource is registered: bad input then changes nothing.
type construction struct {
	server  *server
	req     *pulumirpc.ConstructRequest
	monitor *monitor
	urn     resource.URN
	log     reporter
	started time.Time

	// What the program asks for.
	in     *inputs
	values render.Values
	owner  object.Owner
	prefix string
	// secrets may show in a render; credentials are only kept out of messages.
	secrets, credentials secrecy.Set

	// The cluster. client is nil in an offline preview, and store also with renderYamlToDirectory.
	kube    kubeProvider
	warm    func()
	client  *cluster.Client
	watches *cluster.Watches
	store   *release.Store

	// What is there. inventory is read only if the run may change something.
	book      *release.Book
	history   release.History
	inventory *inventory
	existing  existing

	// What should be there. result is nil in a preview that cannot render.
	chart      *render.Chart
	configured *render.Configured
	result     *render.Result
	revision   revision
	hooks      []*hooks.Hook
	plan       *plan.Plan
	children   map[*plan.Node]*child
	// held are old children that are registered although the render lacks them.
	held []*entry

	progress
}

// progress is what a construction learns while it runs.
type progress struct {
	releaseURN string
	// opened says that the engine ran the Release's step for a new attempt. Only then may hooks run: a targeted
	// update, a refresh and a destroy all construct the chart too.
	opened atomic.Bool
	// releaseCreated says that the Release was not in the stack's state.
	releaseCreated atomic.Bool
	// changed says that this run wrote to an object that is awaited.
	changed        atomic.Bool
	postHooksRun   atomic.Bool
	markUnfinished sync.Once

	waiter  *await.Waiter
	rollout *rollout.Rollout
	// steps are the candidates for the critical path.
	stepsMu sync.Mutex
	steps   []rollout.Step
}

// Construct builds a Chart. It holds none of the engine's workers, so all waiting happens here.
func (s *server) Construct(ctx context.Context, req *pulumirpc.ConstructRequest) (*pulumirpc.ConstructResponse, error) {
	if req.GetType() != chartType {
		return nil, fmt.Errorf("chartwave has no component %q", req.GetType())
	}
	s.active.RLock()
	defer s.active.RUnlock()
	c := &construction{server: s, req: req, started: time.Now()}
	c.urn = c.newURN(req.GetParent(), chartType, req.GetName())
	c.log = reporter{host: s.host, urn: string(c.urn), secrets: []*secrecy.Set{&c.secrets, &c.credentials}}
	var response *pulumirpc.ConstructResponse
	err := s.guard(ctx, func(ctx context.Context) (err error) {
		if c.monitor, err = dialMonitor(req.GetMonitorEndpoint()); err != nil {
			return err
		}
		defer c.monitor.conn.Close()
		if err := c.decide(ctx); err != nil {
			return err
		}
		s.charts.Store(string(c.urn), c)
		if err := c.deploy(ctx); err != nil {
			return err
		}
		c.warm()
		response, err = c.respond(ctx)
		return err
	})
	return response, c.log.cleanError(err)
}

func (c *construction) preview() bool { return c.req.GetDryRun() }

func (c *construction) newURN(parent, resourceType, name string) resource.URN {
	var parentType tokens.Type
	if urn := resource.URN(parent); urn.IsValid() && urn.QualifiedType() != resource.RootStackType {
		parentType = urn.QualifiedType()
	}
	return resource.NewURN(tokens.QName(c.req.GetStack()), tokens.PackageName(c.req.GetProject()), parentType, tokens.Type(resourceType), name)
}

// aliases are the program's, and for each identity the same as a Chart v4, so that switching needs no alias.
func (c *construction) aliases() []*pulumirpc.Alias {
	aliases := append(slices.Clone(c.req.GetAliases()), &pulumirpc.Alias{
		Alias: &pulumirpc.Alias_Spec_{Spec: &pulumirpc.Alias_Spec{Type: chartV4Type}},
	})
	for _, alias := range c.req.GetAliases() {
		if spec := alias.GetSpec(); spec != nil && spec.GetType() == "" {
			spec = proto.CloneOf(spec)
			spec.Type = chartV4Type
			aliases = append(aliases, &pulumirpc.Alias{Alias: &pulumirpc.Alias_Spec_{Spec: spec}})
		}
	}
	return aliases
}

// decide reads, renders, plans and checks. It writes nothing.
func (c *construction) decide(ctx context.Context) error {
	rendered := c.server.kinds.beginRender()
	defer rendered()
	if err := cmp.Or(c.server.requireCLI(ctx), c.readInputs()); err != nil {
		return err
	}
	if err := c.connect(ctx); err != nil {
		return err
	}
	if c.guessing() {
		return c.guess(ctx)
	}
	if err := c.loadChart(ctx); err != nil {
		return err
	}
	if err := c.chooseRender(ctx); err != nil {
		return err
	}
	c.server.kinds.announce(c.kube.ref, c.result.Objects)
	rendered()
	return c.prepare(ctx)
}

func (c *construction) readInputs() (err error) {
	wire := c.req.GetInputs()
	for name, value := range wire.GetFields() {
		if name != "values" && name != "valueYamlFiles" {
			collectSecrets(value, &c.credentials)
		}
	}
	if c.in, err = decodeInputs(wire); err != nil {
		return err
	}
	c.credentials.AddStrings(c.in.RepositoryOpts.Password)
	// Rendering without the input would register the wrong children, and the engine would delete the right ones.
	if len(c.in.unknown) > 0 && !c.preview() {
		return fmt.Errorf("input %s is unknown, since a resource that it comes from failed or was left out; nothing was changed",
			text.List(c.in.unknown))
	}
	c.prefix = *cmp.Or(c.in.ResourcePrefix, new(c.req.GetName()))
	c.values, err = readValues(wire, &c.secrets)
	return err
}

// connect reaches the children's cluster and reads the release's record. A preview goes on without them.
func (c *construction) connect(ctx context.Context) (err error) {
	if c.kube, err = findKubeProvider(ctx, c.monitor, c.req); err != nil {
		return err
	}
	c.warm = c.kube.warmUp(ctx, c.monitor)
	c.owner = object.Owner{Name: cmp.Or(c.in.Name, release.DeriveName(c.req.GetName())), Namespace: c.in.Namespace}
	if c.kube.unknown() {
		err = errors.New("the Kubernetes provider's configuration is not known yet")
		c.owner.Namespace = cmp.Or(c.owner.Namespace, strings.ReplaceAll(c.kube.setting("", "namespace"), object.Unknown, ""), "default")
	} else {
		c.owner.Namespace = cmp.Or(c.owner.Namespace, c.kube.connection().DefaultNamespace())
		c.client, err = cluster.Connect(ctx, c.kube.connection())
	}
	switch {
	case c.kube.rendersToDirectory():
		return nil
	case err != nil && c.preview():
		c.log.Warn(fmt.Sprintf("previewing without the cluster, so lookup finds nothing and the capabilities are Kubernetes' defaults: %v", err))
		return nil
	case err != nil:
		return err
	}
	c.watches = c.client.NewWatches(ctx)
	c.store = release.NewStore(c.client, c.owner)
	if c.in.isUnknown("name", "namespace") {
		return nil
	}
	if c.book, err = c.store.Book(ctx); err != nil {
		return err
	}
	c.history, err = c.store.History(ctx)
	return err
}

func (c *construction) loadChart(ctx context.Context) error {
	source, err := c.in.source(c.kube.helmPaths())
	if err != nil {
		return err
	}
	if c.chart, err = render.Load(ctx, source); err == nil && c.chart.Metadata.Deprecated {
		c.log.Warn(fmt.Sprintf("chart %q is deprecated", c.chart.Metadata.Name))
	}
	return err
}
