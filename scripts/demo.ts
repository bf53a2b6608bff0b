// The same window as `npm start`, on the stand-in API, for people with no model at hand.
import { join } from 'node:path';
import { demoScript } from '../test/stand-in/demo.ts';
import { startStandIn } from '../test/stand-in/server.ts';
import { CACHE } from './downloads.ts';
import { EXAMPLE_COPY, openWindow } from './window.ts';

const folder = join(CACHE, 'demo');
const api = await startStandIn(demoScript(join(folder, EXAMPLE_COPY), 30));
console.log('SCRIPTED DEMO: every answer comes from a script. No model is used, and the costs shown are not real.');
await openWindow({
  folder,
  settings: { 'window.title': 'SCRIPTED DEMO: no model, no real cost' },
  // The user's own key, agents and runs stay out of it.
  env: { ...api.env, CLAUDE_CONFIG_DIR: join(folder, 'claude'), DEPUTY_HOME: join(folder, 'deputy') },
});
await api.close();
