package object

import (
	"cmp"
	"slices"
)

// This file tells which objects are a controller's.

// OwnedSecret is the Secret that a controller writes for an object, and for no other. It has no name if there is none.
func (f Fields) OwnedSecret() ID {
	id, name := f.ID(), ""
	switch {
	case id.Is(Certificate):
		name = f.Str("spec", "secretName")
	case id.Is(ExternalSecret) && cmp.Or(f.Str("spec", "target", "creationPolicy"), "Owner") == "Owner":
		name = cmp.Or(f.Str("spec", "target", "name"), id.Name)
	}
	return Named(Secret, id.Namespace, name)
}

// WrittenSecrets is OwnedSecret, with those that cert-manager issues for an Ingress.
func (f Fields) WrittenSecrets() []ID {
	secrets := []ID{f.OwnedSecret()}
	if f.ID().Is(Ingress) && f.Annotation("cert-manager.io/issuer")+f.Annotation("cert-manager.io/cluster-issuer") != "" {
		for _, tls := range f.List("spec", "tls") {
			secrets = append(secrets, Named(Secret, f.ID().Namespace, tls.Str("secretName")))
		}
	}
	return secrets
}

// IsOwnedBy reports whether a live object has the one with a given UID among its owners.
func (f Fields) IsOwnedBy(uid string) bool {
	return slices.ContainsFunc(f.List("metadata", "ownerReferences"), func(owner Fields) bool { return owner["uid"] == uid })
}

// Controller gives the kind and the name of the object for which a controller manages a live one. It has no name if there is none.
// cert-manager sets no owner unless it is told to, but names the Certificate.
func (f Fields) Controller(namespace string) ID {
	for _, owner := range f.List("metadata", "ownerReferences") {
		if owner["controller"] == true {
			return Named(owner.GVK().GroupKind(), namespace, owner.Str("name"))
		}
	}
	if f.Annotation("cert-manager.io/issuer-name") == "" {
		return ID{}
	}
	return Named(Certificate, namespace, f.Annotation("cert-manager.io/certificate-name"))
}
