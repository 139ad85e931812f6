// Finds a class as it is typed. A name that is no class is offered last, as a new one.

const MOST_CHOICES = 60;

function made(name, className, ...children) {
  const element = Object.assign(document.createElement(name), { className });
  element.append(...children);
  return element;
}

function createClassPicker(input, list, classes, onPick) {
  let offered = [];
  let at = 0;

  function offer() {
    const [typed, all] = [input.value.trim(), classes()];
    const wanted = typed.toLowerCase();
    const closeness = (name) => (name === typed) + (name.toLowerCase() === wanted) + name.toLowerCase().startsWith(wanted);
    const found = all.filter((name) => name.toLowerCase().includes(wanted)).sort((a, b) => closeness(b) - closeness(a));
    offered = [...found.slice(0, MOST_CHOICES), ...(typed && !all.includes(typed) ? [typed] : [])];
    at = clamp(at, 0, offered.length - 1);
    const choices = offered.map((name, place) => {
      const choice = made("li", "", all.includes(name) ? name : `New class “${name}”`);
      return Object.assign(choice, { id: `class-${place}`, role: "option", ariaSelected: place === at });
    });
    list.replaceChildren(...choices);
    input.setAttribute("aria-activedescendant", `class-${at}`);
    if (list.clientHeight) list.scrollTop = (choices[at]?.offsetTop ?? 0) - list.clientHeight / 2;
  }
  const restart = () => {
    at = 0;
    offer();
  };
  const pick = (place) => {
    const name = offered[place];
    input.value = "";
    if (name) onPick(name);
    restart();
  };

  for (const type of ["input", "focus"]) input.addEventListener(type, restart);
  input.addEventListener("keydown", (event) => {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (step) {
      at += step;
      offer();
    } else if (event.key === "Enter" && !event.isComposing) pick(at);
    else return;
    event.preventDefault();
  });
  list.addEventListener("pointerdown", (event) => event.preventDefault()); // the input keeps the focus
  list.addEventListener("click", ({ target }) => pick([...list.children].indexOf(target)));
  return { offer };
}
