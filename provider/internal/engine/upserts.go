package engine

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"
)

// This file finds out whether the Kubernetes provider's create takes over an object that exists.

var strictCreates = semver.MustParse("4.29.0-0")

// CheckUpserts says why the provider's create would fail on an object that exists, or returns nil.
func (k KubeProvider) CheckUpserts(ctx context.Context) error {
	if k.setting("PULUMI_K8S_ENABLE_SERVER_SIDE_APPLY", "enableServerSideApply") == "false" {
		return errors.New("with enableServerSideApply off, the Kubernetes provider cannot take over an object that exists; turn it on")
	}
	if k.setting("PULUMI_K8S_UPSERT_EXISTING_OBJECTS", "upsertExistingObjects") == "true" {
		return nil
	}
	version := k.setting("", "version")
	if version == "" {
		version = installedKubeProvider(ctx)
	}
	if parsed, err := semver.NewVersion(version); err == nil && parsed.LessThan(strictCreates) {
		return nil
	}
	return fmt.Errorf("from 4.29 on, the Kubernetes provider (here %s) takes over an object that exists only with "+
		"upsertExistingObjects. Set that on the provider for this one update, or run it with PULUMI_K8S_UPSERT_EXISTING_OBJECTS=true",
		cmp.Or(version, "of an unknown version"))
}

// installedKubeProvider returns the newest version that a provider without a pinned one may have, or "".
func installedKubeProvider(ctx context.Context) string {
	if path, err := exec.LookPath("pulumi-resource-kubernetes"); err == nil {
		return pluginVersion(ctx, path)
	}
	var newest *workspace.PluginInfo
	plugins, _ := workspace.GetPlugins()
	for _, plugin := range plugins {
		if plugin.Kind == apitype.ResourcePlugin && plugin.Name == "kubernetes" && plugin.Version != nil &&
			(newest == nil || plugin.Version.GT(*newest.Version)) {
			newest = &plugin
		}
	}
	if newest == nil {
		return ""
	}
	return newest.Version.String()
}

// pluginVersion starts a plugin and asks it, since one on PATH has no version in its name.
func pluginVersion(ctx context.Context, path string) string {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	command := exec.CommandContext(ctx, path)
	stdout, err := command.StdoutPipe()
	if err != nil || command.Start() != nil {
		return ""
	}
	defer func() {
		cancel()
		_ = command.Wait()
	}()
	port, _ := bufio.NewReader(stdout).ReadString('\n')
	conn, err := grpc.NewClient("127.0.0.1:"+strings.TrimSpace(port), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return ""
	}
	defer conn.Close()
	info, _ := pulumirpc.NewResourceProviderClient(conn).GetPluginInfo(ctx, &emptypb.Empty{})
	return info.GetVersion()
}
