package api

// Forget asks for a cold tier to be given up. The reply is a store.Removal of the records that were only there.
type Forget struct {
	ColdURL string
	Yes     bool
}

// ForgetParams are those of /api/v1/forget.
var ForgetParams = Params[Forget]{
	{Name: "cold", Set: func(f *Forget, v string) error { return setColdURL(&f.ColdURL, v) }},
	{Name: "yes", Kind: Switch, Help: "give the tier up; without this, only say what would be lost",
		Set: func(f *Forget, v string) error { return setSwitch(&f.Yes, v) }},
}
