package grammar

import (
	"cmp"

	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/change/intent"
)

// finish checks that the arguments make sense together, and reads those whose meaning depends on the others.
func (p *parser) finish() error {
	switch required := p.syntax.Operand == RequiredTarget && !p.args.All && p.args.Selector == "" || p.syntax.Operand == TargetAndShare; {
	case required && p.args.Target.Name == "" && p.args.number != span{}:
		number := p.args.text[p.args.number.start:p.args.number.end]
		return mistake("Say what to ", p.syntax.Verb, ". If ", quote(number), " is its name, write ", quote("namespace/"+number), ".")
	case p.syntax.Operand == TargetAndShare && p.args.Target.Name == "":
		return mistake("Name a target, like `/keda ", p.syntax.Verb, " checkout 2%`.")
	case p.args.Everywhere && p.args.Namespace != "":
		return mistake("Give `-n` or `-A`, not both.")
	case required && p.args.Target.Name == "" && p.takes(All) && p.args.Namespace != "":
		return mistake("Say what to ", p.syntax.Verb, ". For the whole namespace, write `/keda ", p.syntax.Verb, " --all -n ", p.args.Namespace,
			"`: I show what that covers first.")
	case required && p.args.Target.Name == "":
		return mistake("Say what to ", p.syntax.Verb, ", like `/keda ", p.syntax.Verb, " checkout`. `/keda list` shows what there is.")
	case p.args.All && p.args.Target.Name != "":
		return mistake("Give names or `--all`, not both. For a whole namespace, write `--all -n NAMESPACE`.")
	case p.args.Own != intent.OwnCounts{} && p.takes(Cron):
		return mistake("A window needs a fixed count, like `at 0` or `min 10`.")
	case p.args.AtMin && p.args.AtMax:
		return mistake("Give `at min` or `at max`, not both.")
	case p.args.Previous && !p.resumes():
		return mistake("Only a resume can be `at previous`. Give a count, like `at 3`.")
	case p.given[Replicas] && p.resumes() && !p.args.Previous && ptr.Deref(p.args.Replicas, 0) == 0:
		return mistake("Resume `at previous`, or at a count above zero, like `at 12`. With neither, it starts from where it is held.")
	case p.given[For] && p.given[Until]:
		return mistake("Give `for` or `until`, not both.")
	case p.args.Only != "" && p.args.Counted():
		return mistake("A count stops scaling both ways, so it cannot go with `--only`. Give one or the other.")
	}
	if err := cmp.Or(p.qualify(), p.resolveFrom(), checkTerms(&p.args, p.syntax)); err != nil {
		return err
	}
	if err := p.spreadShare(); err != nil {
		return err
	}
	p.findSwallowed()
	return p.readNumber()
}

// readNumber lists what a bare number could mean. It never picks one, even if there is only one.
func (p *parser) readNumber() error {
	if p.args.number == (span{}) {
		return nil
	}
	number := token{text: p.args.text[p.args.number.start:p.args.number.end]}.word()
	unbounded := p.syntax.Verb == "limit" && !p.args.Limits()
	switch _, err := parseCount(number); {
	case err != nil:
	case unbounded:
		p.args.Readings = []string{"min " + number, "max " + number}
	case p.takes(Replicas) && !p.given[Replicas] && !p.given[Only] && !p.args.Limits():
		p.args.Readings = []string{"at " + number}
	}
	if p.tryDuration(number+"m") == nil && !p.given[For] && !p.given[Until] && !unbounded {
		p.args.Readings = append(p.args.Readings, "for "+number+"m")
	}
	if len(p.args.Readings) == 0 {
		return mistake("I cannot tell what ", quote(number), " is for. A count follows `at`, and a duration needs a unit, like `30m`.")
	}
	return nil
}
