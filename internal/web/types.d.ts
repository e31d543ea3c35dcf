// The replies of the server, as the page reads them. The Go types of the same names define them.

interface Answer {
  next?: string;
  notes?: string[];
  gaps?: Gap[];
}

interface Gap {
  cause: string;
  message: string;
}

interface Access {
  token_required: boolean;
  name?: string;
  read: boolean;
  confined: boolean;
  upkeep?: boolean;
  hub?: boolean;
  gateway?: string;
  devices?: string[];
}

// internal/web/typed

/** What a typed text means, or else what is wrong with it. */
interface Reading<Meaning> {
  meaning?: Meaning;
  mistake?: string;
}

interface NewRule {
  spec: RuleSpec;
  toml: string;
  notes?: string[];
}

// internal/web/browse

interface Extent {
  now: string;
  latest?: string;
}

interface Row {
  place: string;
  ts: string;
  gateway?: string;
  stream: string;
  device: string;
  type?: string;
  level?: string;
  module?: string;
  msg?: string;
  preview?: string;
}

interface List extends Answer {
  rows: Row[];
}

interface Arrivals extends List {
  skipped?: number;
  since: string;
}

interface Field {
  name: string;
  value: string;
  kind: 'text' | 'number' | 'boolean' | 'json';
}

interface Whole extends Row {
  seq?: string;
  received: string;
  fields: Field[];
  unlisted_fields?: number;
  raw: string;
}

interface Detail extends Answer {
  record?: Whole;
}

interface Histogram extends Answer {
  since: number;
  until: number;
  edges: number[];
  step: number;
  levels: Record<string, number[]>;
  total: number;
  later?: number;
  culprits: { gateway?: string; device: string; errors: number }[];
  unranked_errors?: number;
}

interface Name {
  name: string;
  part?: boolean;
  values: string[];
}

interface Metric {
  name: string;
  kind: 'measurement' | 'steady' | 'earlier' | 'counter';
  streams: string[];
}

interface Metrics extends Answer {
  metrics: Metric[];
}

interface Device {
  gateway?: string;
  device: string;
  type?: string;
  first: string;
  last: string;
  records: number;
  errors: number;
  received: string;
}

interface Fleet extends Answer {
  now: string;
  devices: Device[];
  first?: string;
  picked: number;
  total: number;
  with_errors: number;
  silent: number;
}

// internal/query/history and internal/view

interface Change {
  ts: string;
  device: string;
  entity: string;
  key: string;
  by?: string;
  action: 'created' | 'updated' | 'deleted' | 'unknown';
  fields: { field: string; op: string; old?: unknown; new?: unknown }[];
}

interface HistoryPage extends Answer {
  changes: Change[];
}

interface ViewInfo {
  name: string;
  title: string;
  description?: string;
  layout: 'columns' | 'rows';
  time_label: string;
  device_label: string;
  fields: { label: string; kind: string }[];
}

interface Cell {
  label: string;
  text: string;
  untranslated?: boolean;
  reason?: string;
  changes?: { label: string; op: string; old_text: string; new_text: string; untranslated?: boolean }[];
}

interface ViewRecord {
  ts: string;
  device: string;
  cells: Cell[];
}

interface ViewPage extends Answer {
  records: ViewRecord[];
}

// internal/query/explore

interface Kind {
  pattern: string;
  count: number;
  devices: number;
  level?: string;
  first: string;
  last: string;
  example: { msg: string; fields?: string };
}

interface Kinds extends Answer {
  patterns: Kind[];
  kinds: number;
}

// internal/alert

type RuleSpec = Record<string, unknown>;

interface RuleStatus {
  name: string;
  rule: RuleSpec;
  firing: number;
  pending: number;
  doubt?: string;
}

interface Alert {
  ts: string;
  status: 'firing' | 'resolved';
  alertname: string;
  kind: string;
  gateway: string;
  device?: string;
  starts_at: string;
  msg: string;
  values?: Record<string, string>;
  link?: string;
  records?: { msg?: string }[];
  one_off?: boolean;
  muted?: boolean;
  flapping?: boolean;
}

interface Mute {
  id: string;
  gateway?: string;
  rule: string;
  device: string;
  until: string;
  reason?: string;
}

// internal/api

interface AlertList extends Answer {
  alerts: Alert[];
  total?: number;
  mutes?: Mute[] | null;
}

interface Gateway {
  gateway: string;
  state: 'connected' | 'away' | 'quiet' | 'invited' | 'revoked' | 'bucket only';
  since?: string;
  version?: string;
  reported?: string;
  config_hash: string;
  backlog_bytes: number;
  problems?: string[];
  firing_alerts: number;
  firing_rules?: string[];
}

interface GatewayList extends Answer {
  gateways: Gateway[];
}

interface Table extends Answer {
  columns: string[];
  rows: unknown[][];
  keys?: number[];
}

interface Status {
  gateway: string;
  data: string;
  cold_url?: string;
  last_cold_url?: string;
  records: number;
  devices: number;
  head_records: number;
  hot_bytes: number;
  cold_bytes: number;
  hot_segments: number;
  cold_segments: number;
  problems: string[] | null;
  upload_backlog_bytes: number;
  upload_backlog_segments: number;
  uploads_paused?: boolean;
  disk_bytes: number;
  disk_budget_bytes: number;
  disk_free_bytes: number;
  writes_refused?: boolean;
  encrypt_to?: string[];
  encrypted_objects?: number;
  plain_objects?: number;
  alerts?: RuleStatus[];
  advice?: string[];
  retries?: Retry[];
  forwarders?: Sender[];
  notifiers?: Sender[];
  heartbeat?: { to: string; every: string; last_sent?: string; problem?: string };
  hub?: { url: string; connected: boolean; since?: string; error?: string };
  when_full: 'refuse' | 'drop-oldest';
  retention: Record<string, string> | null;
  expired: Removal;
  dropped: Removal;
  sources?: Source[];
}

interface Retry {
  problem: string;
  since: string;
  last_try?: string;
  next_try?: string;
}

interface Sender {
  name: string;
  format: string;
  to: string;
  state: 'stopped' | 'running' | 'retrying' | 'limited';
  sent: number;
  refused: number;
  missed: number;
  backlog: number;
  backlog_is_upper_bound?: boolean;
  bytes_today: number;
  daily_limit?: number;
  last_sent?: string;
  last_refused?: string;
  last_error?: string;
  problems?: string[];
}

interface Removal {
  records: number;
  oldest?: string;
  newest?: string;
}

interface Source {
  name: string;
  kind: string;
  state: string;
  detail?: string;
  records: number;
  refused: number;
  lost: number;
  last_record?: string;
  problems?: string[];
  last_warning?: string;
}

interface Share {
  name: string;
  stream?: string;
  records: number;
  bytes: number;
  raw_bytes?: number;
  ratio?: number;
}

interface Rise {
  name: string;
  before: number;
  now: number;
}

interface Usage extends Answer {
  total: Share;
  streams: Share[] | null;
  devices: Share[] | null;
  fields: Share[] | null;
  days: Share[] | null;
  billed_traffic: { uploaded_bytes: number; downloaded_bytes: number };
  traffic: { uploaded_bytes: number; downloaded_bytes: number };
  cost: {
    month?: string;
    currency: string;
    items: { name: string; quantity: number; unit: string; cost: number }[] | null;
    total: number;
    budget?: number;
    flag?: 'over' | 'under';
    growth?: { stream: Rise; field?: Rise };
  };
  estimates: string[] | null;
}
