package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kedabot/kedabot/internal/change/lookup"
)

// targets holds the flags that name many objects.
type targets struct {
	selector        string
	all, everywhere bool
}

func (t *targets) addTo(command *cobra.Command) {
	command.Flags().StringVarP(&t.selector, "selector", "l", "", "those with these labels, like tier=gold,team!=search")
	command.Flags().BoolVar(&t.all, "all", false, "every autoscaler in the namespace")
	command.Flags().BoolVarP(&t.everywhere, "all-namespaces", "A", false, "look in every namespace")
}

// query reads names as Slack does. namespace is the one that was given with -n, if any.
func (t targets) query(names []string, namespace string) (lookup.Query, error) {
	query := lookup.Query{Selector: t.selector, Namespace: namespace, Everywhere: t.everywhere}
	switch selector, err := labels.Parse(t.selector); {
	case err != nil || t.selector != "" && selector.Empty():
		return query, fmt.Errorf("--selector: %q is not a label selector like tier=gold", t.selector)
	case t.all && len(names) > 0:
		return query, errors.New("give names or --all, not both")
	case !t.all && t.selector == "" && len(names) == 0:
		return query, errors.New("give a name, -l or --all")
	case t.everywhere && namespace != "":
		return query, errors.New("give -n or -A, not both")
	}
	for i, name := range names {
		kind, rest, qualified := strings.Cut(name, "/")
		if qualified && lookup.KnownKind(strings.ToLower(kind)) != "" { // kubectl takes a kind in any case
			name = strings.ToLower(kind) + "/" + rest
		}
		target, ok := lookup.ParseTarget(name)
		named := lookup.Query{}.Pattern(target, "").Namespace
		switch {
		case !ok:
			return query, fmt.Errorf("%q is not the name of an autoscaler; write NAME, NAMESPACE/NAME or KIND/NAME", name)
		case namespace != "" && named != "" && named != namespace:
			return query, fmt.Errorf("%q is neither a kind like scaledobject or deployment, nor the namespace %s of -n", named, namespace)
		case i == 0:
			query.Target = target
		default:
			query.More = append(query.More, target)
		}
	}
	return query, nil
}
