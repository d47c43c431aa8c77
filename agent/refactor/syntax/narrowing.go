package syntax

import "slices"

// narrowed corrects the member m, which n selects from a value whose declared type may not be its real one.
// classTested returns the class that a use of a variable is tested for, as with isinstance.
func (p *project) narrowed(n *node, m value, classTested func(use *node) []*node) value {
	receiver := n.receiver()
	of := p.typeOf(receiver)
	if m.sym != nil || !of.instance || !of.decided() {
		return m
	}
	var members []value
	if variable := p.meaning(receiver).sym; receiver.is("identifier") && variable != nil {
		for _, use := range n.file.names[receiver.text()] {
			for _, class := range classTested(use) {
				if member := p.inherited(p.typeOf(class), n.text(), fieldSpace); member.sym != nil && p.meaning(use).sym == variable {
					members = append(members, member)
				}
			}
		}
	}
	// A type of the standard library cannot have a member that the library lacks.
	lacks := m.state != outside || !m.vendor && !p.isStandard(n.text())
	switch {
	case lacks && len(members) > 0 && !slices.ContainsFunc(members, func(v value) bool { return v.sym != members[0].sym }):
		return members[0]
	case m.state == outside && (lacks || len(members) > 0):
		return value{state: unsure, space: fieldSpace}
	}
	return m
}

func testedByIsinstance(use *node) []*node {
	if use != use.parent.item(0) || use.parent.parent.child("function").text() != "isinstance" {
		return nil
	}
	if classes := use.parent.item(1); classes.is("tuple") {
		return classes.items()
	}
	return use.parent.items()[1:]
}

func testedByInstanceof(use *node) []*node {
	if use.plays("left", "binary_expression") && use.parent.has("instanceof") {
		return use.parent.children("right")
	}
	return nil
}
