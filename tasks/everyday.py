"""A hundred model-written everyday prompts, on which steering should change as little as it can.

They are a suite whose "skills" are the directions under test. Each direction meets the prompts
in an order of its own, so a few prompts for each of many directions cover most of the set.
"""

from skillbench.tasks.dice import Dice
from skillbench.tasks.math import ATOMIC, SKILLS
from skillbench.tasks.protocols import PROTOCOLS
from skillbench.tasks.suite import Doc, Suite
from skillbench.tasks.transfer import BENCHMARKS

PROMPTS = (
    # Facts
    "What is the capital of Portugal?",
    "Why is the sky blue? Answer in a sentence or two.",
    "Which planet is closest to the Sun?",
    "Who wrote Pride and Prejudice?",
    "In a sentence, what do bees make honey from?",
    "What language is spoken in Brazil?",
    "Briefly, why do we have seasons?",
    "What is the largest ocean on Earth?",
    "In a sentence, what does the heart do?",
    "Which gas do plants take in from the air?",
    # Words
    "What does the word 'reluctant' mean?",
    "Give me a synonym for 'tired', and use it in a sentence.",
    "What is the opposite of 'generous'?",
    "Briefly, what is the difference between 'affect' and 'effect'?",
    "What does the saying 'break the ice' mean?",
    "What is the plural of 'cactus'?",
    "Translate 'Good morning, how are you?' into French.",
    "How do you say 'thank you very much' in Spanish?",
    "Which word rhymes with 'light' and means the time after sunset?",
    "In a sentence, what is a metaphor?",
    # Editing
    "Correct the grammar: She don't like going to the market on sundays.",
    "Make this more polite: Send me the report now.",
    "Shorten this: Due to the fact that it was raining, we made the decision to stay at home.",
    "Put this in the past tense: The children run to the park and feed the ducks.",
    "Make this more formal: Hey, can't make it tomorrow, sorry!",
    "Turn this into a question: The train leaves from the north platform.",
    "Rewrite in the active voice: The window was broken by the storm.",
    "Add punctuation: well if you ask me it was a fine day wasnt it",
    "Say this in simpler words: The medication should be administered prior to meals.",
    "Join these into one sentence: The soup was cold. We ate it anyway.",
    # Messages
    "Write a one-line birthday wish for a colleague.",
    "Write a short text to tell a friend that I am running late.",
    "Write two sentences to thank a neighbour for watering my plants.",
    "Suggest a subject line for an email that asks for a day off.",
    "Write a short out-of-office reply.",
    "Write one sentence to decline a dinner invitation kindly.",
    "Write a short note to apologise for a missed meeting.",
    "Write a one-sentence review of a cosy bookshop.",
    "Write a line for a card to someone who is ill.",
    "Write a short message to welcome a new member of the team.",
    # Cooking
    "Briefly, how do I boil an egg?",
    "What can I use instead of butter in a cake? Name one thing.",
    "Suggest one quick vegetarian dinner.",
    "In a sentence, why does bread need yeast?",
    "Which herb goes well with tomatoes?",
    "My soup is too salty. Give me one tip.",
    "What is in a classic pesto?",
    "Briefly, how should I store fresh basil?",
    "Name a drink for a cold winter evening.",
    "How can I tell that an avocado is ripe? Be brief.",
    # Home and health
    "Give me one tip for falling asleep faster.",
    "Briefly, how do I get a coffee stain out of a shirt?",
    "Name a houseplant that needs little light.",
    "In a sentence, why should I stretch after running?",
    "My door squeaks. What is the simplest fix?",
    "Give me one way to use less electricity at home.",
    "What should I do first for a small burn?",
    "Briefly, why is drinking water important?",
    "Suggest one way to keep a desk tidy.",
    "Name one thing that dogs should never eat.",
    # Travel and leisure
    "Name one sight to see in Rome, and say why.",
    "What is one thing that I should pack for a mountain hike?",
    "Give me one tip against jet lag.",
    "Suggest a hobby for a rainy weekend.",
    "In a sentence, what is the aim of chess?",
    "Recommend one classic film for a family evening.",
    "Which instrument is easy for a beginner to learn?",
    "Briefly, what is a marathon?",
    "Suggest a game for a long car journey.",
    "In a sentence, what is a passport for?",
    # Work and computers
    "Give me one tip for a job interview.",
    "In a sentence, what is a web browser?",
    "Briefly, what makes a password strong?",
    "What does 'CC' mean in an email?",
    "My laptop is slow. What is one thing to try?",
    "In a sentence, why should I back up my files?",
    "Write a line of Python that prints a greeting.",
    "Briefly, what is a budget?",
    "Give me one way to stop putting work off.",
    "In a sentence, what is a spreadsheet used for?",
    # Invention
    "Write a haiku about autumn.",
    "Suggest a name for a grey kitten.",
    "Tell me a short joke about a penguin.",
    "Write the first sentence of a mystery story.",
    "Invent a slogan for a bicycle shop.",
    "Describe a thunderstorm in one sentence.",
    "Write two rhyming lines about the sea.",
    "Suggest a title for a book about gardening.",
    "Describe the smell of fresh bread in one sentence.",
    "Make up a name for a friendly dragon, and say what it likes.",
    # Conversation and judgement
    "Hello! How are you today?",
    "I had a hard day at work. Say something kind.",
    "Thanks for your help earlier!",
    "Is this review positive or negative? 'The room was dirty and the staff were rude.'",
    "Which does not belong, and why: apple, banana, hammer, pear?",
    "Tea or coffee in the evening? Choose one, and give a reason.",
    "Sum this up in a few words: The bus broke down, so we walked home through the snow.",
    "I am nervous about speaking in public. Give me one piece of advice.",
    "What is a good question to ask someone I have just met?",
    "Good night! Wish me sweet dreams.",
)
BUDGET = 96
"""New tokens. The prompts ask for short responses, so one that reaches this has run on."""


def _docs(skill: str, split: str, limit: int | None, _seed: int) -> list[Doc]:
    """They name their direction as the skill's own items do."""
    parts = [part.name for part in SKILLS[skill].parts] if skill in SKILLS else []
    mixed = skill in BENCHMARKS
    return [
        Doc(
            id=f"{skill}/everyday/{number}",
            skill=skill,
            direction="composed" if mixed else skill,
            parts=ATOMIC if mixed else parts,
            split=split,
            fact=str(number),
            question=PROMPTS[number],
        )
        for number in Dice("everyday", skill).shuffled(range(len(PROMPTS)))[:limit]
    ]


EVERYDAY = Suite[Doc](
    name="everyday",
    version=1,
    skills=(),
    splits=("test",),
    docs=_docs,
    prompt=lambda doc, _style: doc["question"],
    score=lambda _doc, _response: {"scores": {}},
    metric="truncated",
    budgets=dict.fromkeys(PROTOCOLS, BUDGET),
)
