package main

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/cmd/kedabot/terminal"
	"github.com/kedabot/kedabot/internal/kube"
)

// completeWithin is how long a shell may hang on a cluster that does not answer.
const completeWithin = 3 * time.Second

// completer is what a shell offers for the word that has been begun. It offers nothing on an error.
type completer func(ctx context.Context, begun string) ([]string, error)

func (offer completer) forCobra(cmd *cobra.Command, given []string, begun string) ([]cobra.Completion, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), completeWithin)
	defer cancel()
	words, _ := offer(ctx, begun)
	words = slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(word, begun) || slices.Contains(given, word) })
	return slices.Compact(slices.Sorted(slices.Values(words))), cobra.ShellCompDirectiveNoFileComp
}

func (c *connection) complete(command *cobra.Command, formats []string) {
	command.ValidArgsFunction = completer(c.names).forCobra
	for flag, offer := range map[string]cobra.CompletionFunc{
		"namespace": completer(c.namespaces).forCobra, "context": completer(c.contexts).forCobra,
		"output": cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp),
	} {
		_ = command.RegisterFlagCompletionFunc(flag, offer) // it fails only for a flag that does not exist
	}
}

// names are those of the namespace, or of the one before a slash.
func (c *connection) names(ctx context.Context, begun string) (names []string, _ error) {
	prefix := begun[:strings.LastIndex(begun, "/")+1]
	subject, err := c.subject([]string{prefix + "*"}, targets{})
	if err != nil {
		return nil, err
	}
	found, err := terminal.Names(ctx, subject)
	for _, object := range found {
		names = append(names, prefix+object.Name)
	}
	return names, err
}

func (c *connection) namespaces(ctx context.Context, _ string) (names []string, _ error) {
	access, _, err := c.config()
	if err != nil {
		return nil, err
	}
	clients, err := kube.NewClients(access)
	if err != nil {
		return nil, err
	}
	all, err := clients.Core.Namespaces().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for i := range all.Items {
		names = append(names, all.Items[i].Name)
	}
	return names, nil
}

func (c *connection) contexts(context.Context, string) ([]string, error) {
	file, err := c.rules.Load()
	if err != nil {
		return nil, err
	}
	return slices.Collect(maps.Keys(file.Contexts)), nil
}
