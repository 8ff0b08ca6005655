// What an audit teaches: how much is missing, and for whom.

import { get } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count, nameOf, number, percent, range } from "../../lib/format.js";

const GROUPS = 2;
const WIDEST = 0.9; // A wider range says nothing.

export async function lessons(id) {
  const taught = await get(`/v1/audits/${id}/lessons`);
  const { missing, labels, answers_needed: needed } = taught;
  const whole = (value) => number(Math.round(value));
  const bands = taught.by_popularity.filter(tells);
  const groups = taught.by_group.filter(({ inside, outside }) => tells(inside) && tells(outside)).slice(0, GROUPS);
  const goal = `${whole(200 * taught.wanted_precision)} points wide`;
  return [
    h("p", {}, "About ", h("strong", {}, whole(missing.value)), ` of the ${count(taught.unrecorded, "unrecorded prediction")} are true: `,
      `likely between ${whole(missing.low)} and ${whole(missing.high)}. `,
      needed > 0 && `About ${count(needed, "more answer")} would make the rules’ ranges ${goal}.`),
    h("h3", {}, "How much of what is true is recorded"),
    h("ul", { class: "list small" },
      share("Overall", taught.overall),
      bands.length > 1 && bands.map((band) => share(`For entities with ${band.least === band.most ? "" : `${number(band.least)} to `}${count(band.most, "other fact")}`, band)),
      groups.map(({ predicate, inside, outside }) => [
        share(`For entities with “${nameOf(predicate, labels)}”`, inside),
        share(`For entities without “${nameOf(predicate, labels)}”`, outside),
      ])),
    h("small", {}, "This is measured on what the rules predict. Other facts may differ."),
  ];
}

const tells = ({ low, high }) => high - low <= WIDEST;

const share = (name, estimate) =>
  h("li", { class: "share" }, h("span", {}, name), range(estimate), h("span", { class: "number" }, percent(estimate.value)));
