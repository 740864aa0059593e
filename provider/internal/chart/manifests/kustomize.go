package manifests

import (
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	kustomizetypes "sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

func isKustomization(file string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(file))
}

// building takes one build at a time, since Kustomize keeps its schemas in global variables.
var building sync.Mutex

// build has the options of kustomize.v2.Directory, so that a folder gives the same objects under either.
func (r *reader) build(folder string) error {
	building.Lock()
	defer building.Unlock()
	options := krusty.MakeDefaultOptions()
	options.LoadRestrictions = kustomizetypes.LoadRestrictionsNone
	options.PluginConfig = kustomizetypes.EnabledPluginConfig(kustomizetypes.BploUseStaticallyLinked)
	options.PluginConfig.HelmConfig.Command = "helm"
	built, err := krusty.MakeKustomizer(options).Run(filesys.MakeFsOnDisk(), folder)
	var manifest []byte
	if err == nil {
		manifest, err = built.AsYaml()
	}
	if err != nil {
		return fmt.Errorf("kustomize %s: %w", folder, err)
	}
	return r.add("kustomize "+filepath.ToSlash(folder), manifest)
}
