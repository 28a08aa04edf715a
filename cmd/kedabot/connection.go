package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // for a kubeconfig with auth-provider: oidc
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kedabot/kedabot/cmd/kedabot/terminal"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
)

const badUsage = 2

func usageError(err error) error {
	if err == nil {
		return nil
	}
	return &exitError{badUsage, err}
}

// connection holds kubectl's usual flags, and the choice of output.
type connection struct {
	rules     *clientcmd.ClientConfigLoadingRules
	overrides clientcmd.ConfigOverrides
	output    string
}

// connect adds the flags to a command, and has its bad usage exit with 2.
func connect(command *cobra.Command, arguments cobra.PositionalArgs, formats ...string) *connection {
	c, flags := &connection{rules: clientcmd.NewDefaultClientConfigLoadingRules()}, command.PersistentFlags()
	flags.StringVar(&c.rules.ExplicitPath, "kubeconfig", "", "Path to the kubeconfig file")
	clientcmd.BindOverrideFlags(&c.overrides, flags, clientcmd.RecommendedConfigOverrideFlags(""))
	// They work as in kubectl, and would bury the command's own flags.
	for name := range strings.FieldsSeq("as-group as-uid certificate-authority client-certificate client-key cluster disable-compression " +
		"insecure-skip-tls-verify password proxy-url request-timeout server tls-server-name token user username") {
		_ = flags.MarkHidden(name) // one that a later client-go drops needs no hiding
	}
	flags.StringVarP(&c.output, "output", "o", formats[0], strings.Join(formats, ", "))
	c.complete(command, formats)
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError(err) })
	command.Args = func(cmd *cobra.Command, args []string) error {
		if err := arguments(cmd, args); err != nil {
			return usageError(fmt.Errorf("%w; usage: %s", err, cmd.UseLine()))
		}
		if !slices.Contains(formats, c.output) {
			return usageError(fmt.Errorf("--output must be %s, not %q", strings.Join(formats, " or "), c.output))
		}
		if namespace := c.overrides.Context.Namespace; namespace != "" && len(validation.IsDNS1123Label(namespace)) > 0 {
			return usageError(fmt.Errorf("--namespace: %q is not a namespace's name", namespace))
		}
		return nil
	}
	return c
}

func (c *connection) config() (access *rest.Config, namespace string, _ error) {
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(c.rules, &c.overrides)
	access, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", errors.New("no kubeconfig names a cluster: set KUBECONFIG, or give --kubeconfig")
	}
	if err == nil {
		namespace, _, err = loader.Namespace()
	}
	if err != nil {
		return nil, "", fmt.Errorf("kubeconfig: %w", err)
	}
	access, err = fleet.Config(access, "")
	return access, namespace, err
}

func (c *connection) subject(names []string, many targets) (terminal.Subject, error) {
	query, err := many.query(names, c.overrides.Context.Namespace)
	if err != nil {
		return terminal.Subject{}, usageError(err)
	}
	access, namespace, err := c.config()
	return terminal.Subject{Access: access, Namespace: namespace, Query: query}, err
}

// one is subject for a command that takes one name, and no glob.
func (c *connection) one(name string) (terminal.Subject, error) {
	if strings.Contains(name, "*") {
		return terminal.Subject{}, usageError(fmt.Errorf("%q is not the name of one autoscaler", name))
	}
	return c.subject([]string{name}, targets{})
}

// print writes a result as JSON if that was asked for, and otherwise as text.
func (c *connection) print(out io.Writer, result interface{ Text() string }) error {
	text := result.Text()
	if c.output == "json" {
		text = terminal.JSON(result)
	}
	_, err := io.WriteString(out, text)
	return err
}
