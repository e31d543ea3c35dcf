// Package remedy has the things that the database's messages tell people to do.
//
// The database words each for a Go program that embeds it, and so never names a command or a flag.
// The server and the commands pass its messages through [ForCommands] before they show them. That works
// on text, because a message may be wrapped, joined to others or stored in a file on its way there.
package remedy

import "strings"

// A Remedy is a phrase of a message. No remedy may be a part of another.
type Remedy struct{ inGo, asCommand string }

// String words the remedy for a Go program.
func (r Remedy) String() string { return r.inGo }

// The remedies. Those that end in a colon or in "as" are followed by an argument.
var (
	Check          = define("call Store.Check to find the damage", "run 'edgelog check'")
	CheckColdData  = define("call Store.Check with ColdData", "run 'edgelog check --cold-data'")
	Repair         = define("call Store.Check with Repair", "run 'edgelog check --repair'")
	ARepair        = define("Store.Check's Repair option", "'edgelog check --repair'")
	RebuildCatalog = define("open the store again to rebuild it", "restart edgelog to rebuild it")
	ClearProblem   = define("Store.Reconfigure clears this message", "a reload clears this message")
	RaiseDisk      = define("raise Options.Disk", "raise it with --disk")

	NameTier      = define("name one in Options.Cold", "name one with --cold URL")
	NameLostTier  = define("name the tier to Store.Flush", "name the tier with 'edgelog flush --cold URL'")
	Forget        = define("give it up with Store.Forget:", "run: edgelog forget")
	SeeStatus     = define("Store.Status has the URL", "'edgelog status' has the URL")
	Delete        = define("use Store.Delete", "use 'edgelog delete'")
	DeleteAgain   = define("repeat the latest calls of Store.Delete", "run the latest 'edgelog delete' commands again")
	ARestore      = define("Store.Restore brings", "'edgelog restore' brings")
	RestoreAgain  = define("until Store.Restore is called again", "until 'edgelog restore' is run again")
	ATakeOver     = define("Store.Restore's TakeOver option", "'edgelog restore --take-over'")
	TakeOver      = define("call Store.Restore with TakeOver", "run 'edgelog restore --take-over'")
	AddTakeOver   = define("set RestoreOptions.TakeOver", "add --take-over")
	ForceTakeOver = define("set RestoreOptions.Force", "add --yes")
	PickGateway   = define("RestoreOptions.Gateway picks one", "'edgelog gateways' lists them, and --gateway picks one")

	GiveIdentity     = define("give a recovery key in Options.Identity", "give a recovery key with --identity, or as the identity_file of the serve or hub that answers")
	RecoverKeys      = define("Store.Restore with a recovery key brings the keys back", "'edgelog restore --identity FILE' brings the keys back")
	KeepEncrypting   = define("set Options.EncryptTo, or TierAccess.AllowPlain", "use the configuration that has its encrypt_to, or set allow_plain = true for the tier")
	AllowPlainExport = define("set ExportOptions.AllowPlain", "add --allow-plain, or allow_plain = true under [[exports]]")

	ExportMore    = define("export again for more, or raise ExportOptions.ColdLimit", "run it again for more, or raise --cold-limit")
	ExportAsOwner = define("name a folder that this process may write",
		"the process that holds the data folder writes the export: if that is 'serve', name a folder that its user may write")

	NameZone       = define("say which is meant by naming a time zone", "say which is meant with --timezone")
	NameTimeFormat = define("say which by giving a time format", "say which with --time-format")
	ListProfiles   = define("the manual lists the profiles", "'edgelog profiles' lists them")
	UseSQL         = define("use a whole SQL statement for that", "use 'edgelog sql' for that")
	SQLDoesMore    = define("a SQL statement can do more", "'edgelog sql' does more")
	CompareInSQL   = define("compare in a SQL condition such as", "compare with --where")
)

var all []Remedy

func define(inGo, asCommand string) Remedy {
	all = append(all, Remedy{inGo, asCommand})
	return all[len(all)-1]
}

// ForCommands words the remedies in a message as commands and flags.
func ForCommands(message string) string {
	for _, r := range all {
		message = strings.ReplaceAll(message, r.inGo, r.asCommand)
	}
	return message
}

// AllForCommands is ForCommands on each of some messages. It never returns nil, so its JSON is a list.
func AllForCommands(messages []string) []string {
	worded := make([]string, len(messages))
	for i, message := range messages {
		worded[i] = ForCommands(message)
	}
	return worded
}
