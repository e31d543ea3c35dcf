// Usage: node send.js loki-json|loki-protobuf|elasticsearch|influx URL TOKEN
const [kind, url, token] = process.argv.slice(2)

async function loki () {
  const Loki = require('winston-loki')
  if (kind === 'loki-protobuf') require('snappy') // without it the transport would fall back to JSON
  const transport = new Loki({
    host: url,
    json: kind === 'loki-json',
    replaceTimestamp: false,
    format: require('winston').format.printf(info => info.message),
    basicAuth: 'any:' + token,
    labels: { host: 'pump-7', job: 'modbus' },
    onConnectionError: error => { throw error }
  })
  require('winston').createLogger({ transports: [transport] }).warn('bus is slow', { timestamp: 1750000000250 })
  await transport.close()
}

async function elasticsearch () {
  const { Client } = require('@elastic/elasticsearch')
  const client = new Client({ node: url + '/elasticsearch', auth: { bearer: token } })
  await client.info()
  await client.cluster.health()
  const document = { '@timestamp': '2025-06-15T15:06:40.250Z', host: { name: 'pump-7' }, log: { level: 'warn', logger: 'modbus' }, message: 'bus is slow' }
  const reply = await client.bulk({ index: 'plant', refresh: true, operations: [{ create: {} }, document, { delete: { _id: '1' } }] })
  if (reply.items[0].create.status !== 201 || reply.items[1].delete.status !== 400) throw new Error(JSON.stringify(reply))
}

async function influx () {
  const { InfluxDB, Point } = require('@influxdata/influxdb-client')
  const writer = new InfluxDB({ url, token }).getWriteApi('any', 'plant', 'ms', { maxRetries: 0, gzipThreshold: 1 })
  writer.writePoint(new Point('modbus').tag('host', 'pump-7').tag('level', 'warn').stringField('msg', 'bus is slow').timestamp(1750000000250))
  await writer.close()
}

;({ elasticsearch, influx }[kind] ?? loki)().then(() => process.exit(0))
