package yamlfile

// Rewrite returns a copy of v in which each single value has the text that change returns for it.
// change also sees lists and mappings, before their children; its text for those is ignored.
func (v Value) Rewrite(change func(Value) (string, error)) (Value, error) {
	text, err := change(v)
	if err != nil {
		return v, err
	}
	if v.kind == scalar {
		v.text = text
	}
	children := make([]Value, len(v.children))
	for i, child := range v.children {
		if children[i], err = child.Rewrite(change); err != nil {
			return v, err
		}
	}
	v.children = children
	return v, nil
}
