package keda

import (
	"slices"
	"strings"
)

// Tool is a kind of program that writes to objects by itself, and undoes what others write.
type Tool int

// The tools.
const (
	// NoTool is a person, or a program that is not known.
	NoTool Tool = iota
	// Git stands for whatever applies manifests from a repository.
	Git
	Flagger
	Downscaler
	OtherController
)

// ToolOf recognises a field manager. argocd-server is a person in Argo CD's web page.
func ToolOf(manager string) Tool {
	manager = strings.ToLower(manager)
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(manager, part) })
	}
	switch {
	case manager == "argocd-server", manager == KeptByFlux:
		return NoTool
	case has("argocd", Flux, "flux", "helm", "fleet", "configsync", "kapp", "terraform", "pulumi"):
		return Git
	case has("flagger"):
		return Flagger
	case has("downscaler", "pykube", "kube-green"):
		return Downscaler
	case manager == "manager", has("controller", "operator"):
		return OtherController
	}
	return NoTool
}
