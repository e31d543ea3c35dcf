package prefix

// A Key names a value of a text record that the record itself does not name.
type Key uint8

// The keys.
const (
	Msg Key = iota
	Time
	Host
	Level
	Module
	Application
	Client
	Clock
	Container
	Context // a name in a prefix, when the usual keys for names are taken
	Core
	Counter
	Data
	Facility
	Line
	Micros
	Model
	MsgID
	PID
	Priority // gives a level and a facility, and is no field
	Rest     // of a record that has another message
	LogNumber
	Stack  // the lines after logfmt
	Stream // stdout or stderr
	Thread
	TID
	Uptime
	UptimeMS
	User
	Words // that are no pair, in logfmt that has another message
	Keys  // how many there are
)

// String gives the name of the key's field.
func (k Key) String() string { return keyNames[k] }

var keyNames = [Keys]string{Msg: "msg", Time: "time", Host: "host", Level: "level", Module: "module", Application: "application",
	Client: "client", Clock: "clock", Core: "core", Data: "data", Facility: "facility", Line: "line", Micros: "micros", MsgID: "msgid",
	PID: "pid", Priority: "pri", Rest: "rest", Stack: "stack", Thread: "thread", TID: "tid", Uptime: "uptime", UptimeMS: "uptime_ms",
	Container: "container", Context: "context", Counter: "counter", LogNumber: "log_number", Model: "model", Stream: "stream", User: "user", Words: "words"}
